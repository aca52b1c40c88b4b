#include "runtime/kernels/layer_ending.h"

#include "runtime/product/panels.h"

namespace ingot {

std::optional<LayerEnding> LayerEnding::of(Epilogue epilogue, const KernelRequest& request,
                                           std::int64_t channels, std::optional<float> sum_scale) {
  const Operands& in = request.in;
  const std::int64_t rows = element_count(request.output_shape()) / channels;
  LayerEnding ending;
  ending.channels_ = ending.pitch_ = channels;
  ending.sum_scale_ = sum_scale;

  // A dynamic int8 layer's epilogue starts with a scale for each row and then the bias, which the
  // scaling can do at no cost.
  std::size_t operand = FusedLayer::kFirstOperand;
  const auto take = [&](EpilogueStep::Kind kind, std::int64_t width, std::int64_t size) {
    std::vector<EpilogueStep>& steps = epilogue.steps;
    if (steps.empty() || steps[0].kind != kind || steps[0].operand) return false;
    const Extents shape = request.input_shape(operand);
    if ((shape.empty() ? 1 : shape.back()) != width || element_count(shape) != size) return false;
    steps.erase(steps.begin());
    return true;
  };
  if (sum_scale && !in.has(FusedLayer::kBias) && take(EpilogueStep::Kind::Multiply, 1, rows)) {
    ending.row_scales_slot_ = operand++;
    if (take(EpilogueStep::Kind::Add, channels, channels)) ending.bias_slot_ = operand++;
  }

  const Extents shape = request.output_shape();
  std::optional<gemm::Finish> finish = gemm::Finish::of(epilogue, in, operand, shape);
  if (!finish) return std::nullopt;
  ending.finish_ = std::move(*finish);
  const auto is_fixed = [&](std::size_t slot) {
    return !in.has(slot) || in.constant(slot) != nullptr;
  };
  ending.has_constant_columns_ = is_fixed(ending.bias_slot_) && is_fixed(FusedLayer::kWeightScale);
  if (ending.has_constant_columns_) {
    ending.read_columns(in.constant(ending.bias_slot_), in.constant(FusedLayer::kWeightScale));
  }
  return ending;
}

void LayerEnding::read_columns(const Tensor* bias, const Tensor* scales) {
  bias_ = gemm::padded_columns(bias, channels_);
  if (!sum_scale_) return;
  scales_ = gemm::padded_columns(scales, channels_);
  for (float& scale : scales_.mutable_values<float>()) scale *= *sum_scale_;
  scaling_ = {scales_.bits<float>().data(), bias_.bits<float>().data()};
}

void LayerEnding::bind(Inputs in) {
  const auto given = [&](std::size_t slot) { return in.has(slot) ? &in[slot] : nullptr; };
  if (!has_constant_columns_) read_columns(given(bias_slot_), given(FusedLayer::kWeightScale));
  if (row_scales_slot_) scaling_.rows = in[*row_scales_slot_].bits<float>().data();
  finish_.bind(in);
}

}  // namespace ingot

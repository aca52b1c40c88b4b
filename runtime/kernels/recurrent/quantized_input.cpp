#include "runtime/kernels/recurrent/quantized_input.h"

#include "ir/ops/fused/layers.h"
#include "runtime/kernels/recurrent/gates.h"

namespace ingot {
namespace {

using enum RecurrentOptions::Input;
using Layer = FusedLayer;

}  // namespace

bool QuantizedInputProduct::suits(const KernelRequest& request) {
  const Operands& in = request.in;
  if (!in.has(FusedRecurrent::kXScale)) return true;
  const Extents x = request.input_shape(kX);
  const Extents factors = request.input_shape(FusedRecurrent::kXScale);
  return x.size() == 3 && (factors.empty() || factors.back() == 1) &&
         broadcast(to_dims(x), to_dims(factors)) == to_dims(x);
}

QuantizedInputProduct::QuantizedInputProduct(const KernelRequest& request, std::int64_t direction,
                                             std::int64_t width, const float* bias) {
  const FusedRecurrent& op = *request.op.as<FusedRecurrent>();
  const std::int64_t gates = gate_count(op.cell);
  const Extents channels{gates * width};
  const auto filled = [&](const Tensor& rows) {
    return request.weights.get(rows, formatted("{} gates of {}", gates, width),
                               [&] { return with_filled_gates(rows, gates); });
  };
  const Tensor& w = *request.in.constant(kW);
  codes_ = filled(w.rows(direction, 1).reshaped({w.shape()[1], w.shape()[2]}));
  scales_ = filled(request.in.constant(FusedRecurrent::kWScale)->reshaped({w.shape()[1], 1}));

  std::vector<Tensor> inputs(Layer::kFirstOperand);
  inputs[Layer::kData] = InnerKernel::fed(request.in.element(kX), request.input_shape(kX));
  inputs[Layer::kWeights] = *codes_;
  inputs[Layer::kWeightScale] = scales_->reshaped(channels);
  Epilogue epilogue;
  std::size_t bias_slot = Layer::kBias;
  if (request.in.has(FusedRecurrent::kXScale)) {
    epilogue.steps = {{EpilogueStep::Kind::Multiply}, {EpilogueStep::Kind::Add}};
    inputs.push_back(
        InnerKernel::fed(ElementType::F32, request.input_shape(FusedRecurrent::kXScale)));
    bias_slot = inputs.size();
    inputs.emplace_back();
  }
  if (bias != nullptr) {
    inputs[bias_slot] = Tensor::wrap(ElementType::F32, channels, bias).clone();
  } else {
    inputs[bias_slot] = InnerKernel::fed(ElementType::F32, channels);
    bias_slot_ = bias_slot;
  }

  FusedMatMul product{.transposed_weights = true};
  product.input = op.input;
  product.epilogue = epilogue;
  product_.emplace(product, inputs, request.weights);
}

void QuantizedInputProduct::run(Inputs in, const float* bias, float* result, std::byte* scratch) {
  product_->feed(Layer::kData, in[kX].data());
  if (in.has(FusedRecurrent::kXScale)) {
    product_->feed(Layer::kFirstOperand, in[FusedRecurrent::kXScale].data());
  }
  if (bias_slot_) product_->feed(*bias_slot_, bias);
  product_->run(result, scratch);
}

}  // namespace ingot

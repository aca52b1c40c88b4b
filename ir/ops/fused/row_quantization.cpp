#include "ir/ops/fused/row_quantization.h"

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/part.h"
#include "ir/ops/normalization/layer_normalization.h"

namespace ingot {
namespace {

using Op = FusedRowQuantization;

Tensor normalized(const Op& op, Inputs in) {
  if (op.normalization == RowNormalization::None) return in[Op::kData];
  std::vector<Tensor> inputs = {in[Op::kData], in[Op::kNormalizationScale]};
  if (in.has(Op::kNormalizationBias)) inputs.push_back(in[Op::kNormalizationBias]);
  return op.normalization == RowNormalization::Layer
             ? evaluate_part(LayerNormalization{-1, op.epsilon}, inputs)
             : evaluate_part(RMSNormalization{-1, op.epsilon}, inputs);
}

}  // namespace

float FusedRowQuantization::scale_for(float least, float greatest) const {
  float scale = quantization.scale;
  const auto reach = [&](float value, std::int64_t steps) {
    if (steps != 0) scale = arithmetic::kMaximum(scale, value * (1 / static_cast<float>(steps)));
  };
  reach(greatest, UINT8_MAX - quantization.zero_point);
  reach(least, -quantization.zero_point);
  return scale;
}

Types FusedRowQuantization::infer(const Operands& in) const {
  require(quantization.is_valid(), "the scale {} and zero point {} are no valid u8 quantization",
          quantization.scale, quantization.zero_point);
  require(axis < 0, "the axis must count from the end, but is {}", axis);
  const bool normalizes = normalization != RowNormalization::None;
  require(in.has(kNormalizationScale) == normalizes &&
              (normalization == RowNormalization::Layer || !in.has(kNormalizationBias)),
          "its inputs do not suit the normalization {}", name_of(normalization));
  require(in.output_count() == normalized_output() ||
              (normalizes && in.output_count() == normalized_output() + 1),
          "cannot have {} outputs", in.output_count());

  const std::optional<Dims>& shape = in.type(kData).shape;
  std::optional<Dims> scales = shape;
  if (shape) std::fill(scales->begin() + normalize_axis(axis, in.rank(kData)), scales->end(), 1);
  for (std::size_t slot = kFactor; slot < in.size(); ++slot) {
    if (!in.has(slot)) continue;
    require(axis == -1, "input {} needs rows of one axis", slot);
    in.require_element(slot, {ElementType::F32});
    in.require_rank(slot, 1);
    if (shape && in.ranked(slot)) unify(in.dims(slot)[0], shape->back(), "a vector and the rows");
  }
  Types types{{ElementType::U8, shape}};
  if (dynamic) types.push_back({ElementType::F32, scales});
  types.push_back({ElementType::F32, shape});
  return types;
}

void FusedRowQuantization::evaluate(Inputs in, Outputs out) const {
  Tensor real = normalized(*this, in);
  out.set(normalized_output(), real);
  if (in.has(kFactor)) real = evaluate_part(Mul{}, {real, in[kFactor]});
  if (in.has(kShift)) real = evaluate_part(Add{}, {real, in[kShift]});

  const std::int64_t width = element_count(real.shape(), real.rank() + axis, real.rank());
  const std::int64_t rows = element_count(real.shape(), 0, real.rank() + axis);
  for (std::int64_t row = 0; row < rows && (dynamic || width > 0); ++row) {
    const std::span<const float> values = real.values<float>().subspan(row * width, width);
    Quantization grid = quantization;
    if (dynamic) {
      float least = 0;
      float greatest = 0;
      for (const float value : values) {
        least = arithmetic::kMinimum(least, value);
        greatest = arithmetic::kMaximum(greatest, value);
      }
      grid.scale = out[kScales].mutable_values<float>()[row] = scale_for(least, greatest);
    }
    std::ranges::transform(values,
                           out[kCodes].mutable_values<std::uint8_t>().begin() + (row * width),
                           [&](float value) { return grid.quantize(value); });
  }
}

}  // namespace ingot

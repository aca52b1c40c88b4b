#include "ir/ops/quantization/integer_conv.h"

#include "ir/convert.h"
#include "ir/ops/quantization/integer_sums.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// Raises Invalid unless the input is one number, or one for each output channel.
void check_per_channel(const Operands& in, std::size_t slot, const Type& output) {
  if (!in.has(slot) || !in.ranked(slot) || !output.shape) return;
  if (!differ(product(in.dims(slot)), 1)) return;
  in.require_rank(slot, 1);
  unify(in.dims(slot)[0], (*output.shape)[1], formatted("input {} and the output channels", slot));
}

Type convolved_type(const Conv& conv, const Operands& in, FactorSlots slots, ElementType element) {
  require_factor_types(in, slots, kBytes);
  require_single(in, slots.data_zero_point);
  if (!in.ranked(slots.data) || !in.ranked(slots.weights)) return {element};
  const Type output{element, conv.output_dims(in.dims(slots.data), in.dims(slots.weights))};
  check_per_channel(in, slots.weights_zero_point, output);
  return output;
}

/// The parameter, so that it broadcasts along the first of this many last axes.
Tensor leading(const Tensor& parameter, std::int64_t axes) {
  Extents shape(axes, 1);
  shape[0] = parameter.size();
  return parameter.reshaped(shape);
}

Tensor centered_sums(const Conv& conv, Inputs in, FactorSlots slots) {
  const Tensor& weights = in[slots.weights];
  return conv.sums(
      centered(in[slots.data], input_or_zero(in, slots.data_zero_point)),
      centered(weights, leading(input_or_zero(in, slots.weights_zero_point), weights.rank())));
}

}  // namespace

Types ConvInteger::infer(const Operands& in) const {
  return {convolved_type(conv, in, kIntegerSlots, ElementType::I32)};
}

void ConvInteger::evaluate(Inputs in, Outputs out) const {
  convert_into(centered_sums(conv, in, kIntegerSlots), out[0]);
}

Dim ConvInteger::multiply_adds(const Operands& in) const {
  return conv.multiply_adds(factors_of(in, kIntegerSlots));
}

Types QLinearConv::infer(const Operands& in) const {
  for (const std::size_t slot : {kQLinearDataScale, kQLinearWeightsScale, kQLinearOutputScale}) {
    in.require_element(slot, {ElementType::F32});
  }
  for (const std::size_t slot : {kQLinearDataScale, kQLinearOutputScale, kQLinearOutputZeroPoint}) {
    require_single(in, slot);
  }
  in.require_element(kQLinearOutputZeroPoint, kBytes);
  in.require_element(kQLinearBias, {ElementType::I32});
  const Type output = convolved_type(conv, in, kQLinearSlots, in.element(kQLinearOutputZeroPoint));
  check_per_channel(in, kQLinearWeightsScale, output);
  check_per_channel(in, kQLinearBias, output);
  return {output};
}

void QLinearConv::evaluate(Inputs in, Outputs out) const {
  Tensor sums = centered_sums(conv, in, kQLinearSlots);
  const std::int64_t image_axes = sums.rank() - 1;
  if (in.has(kQLinearBias)) {
    const Tensor bias = broadcasted(leading(in[kQLinearBias], image_axes), sums.shape());
    const std::span<double> values = sums.mutable_values<double>();
    std::ranges::transform(values, bias.values<std::int32_t>(), values.begin(), std::plus{});
  }
  requantize(sums, in[kQLinearDataScale], leading(in[kQLinearWeightsScale], image_axes), in,
             out[0]);
}

Dim QLinearConv::multiply_adds(const Operands& in) const {
  return conv.multiply_adds(factors_of(in, kQLinearSlots));
}

}  // namespace ingot

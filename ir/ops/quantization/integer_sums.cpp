#include "ir/ops/quantization/integer_sums.h"

#include "ir/convert.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// One element stands for all, whatever its rank.
template <class T>
std::vector<T> spread_over(const Tensor& parameter, const Extents& shape) {
  return to_vector<T>(
      broadcasted(parameter.size() == 1 ? parameter.reshaped({}) : parameter, shape));
}

}  // namespace

void require_factor_types(const Operands& in, FactorSlots slots, TypeSet types) {
  in.require_element(slots.weights, types);
  in.require_element(slots.data_zero_point, {in.element(slots.data)});
  in.require_element(slots.weights_zero_point, {in.element(slots.weights)});
}

void require_single(const Operands& in, std::size_t slot) {
  if (!in.has(slot) || !in.ranked(slot)) return;
  require(!differ(product(in.dims(slot)), 1), "input {} must be one number, but is {}", slot,
          in.type(slot));
}

Operands factors_of(const Operands& in, FactorSlots slots) {
  return Operands({{&in.type(slots.data)}, {&in.type(slots.weights)}}, 1);
}

Tensor centered(const Tensor& codes, const Tensor& zero_points) {
  const std::vector<float> offsets = spread_over<float>(zero_points, codes.shape());
  Tensor result = convert(codes, ElementType::F64);
  const std::span<double> values = result.mutable_values<double>();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= offsets[i];
  return result;
}

Tensor input_or_zero(Inputs in, std::size_t slot) {
  return in.has(slot) ? in[slot] : Tensor::scalar(0);
}

Tensor per_row(const Tensor& parameter) {
  return parameter.rank() == 1 ? parameter.reshaped({parameter.size(), 1}) : parameter;
}

void requantize(Tensor sums, const Tensor& data_scale, const Tensor& weights_scale, Inputs in,
                Tensor& codes) {
  const std::vector<float> data_scales = spread_over<float>(data_scale, sums.shape());
  const std::vector<float> weights_scales = spread_over<float>(weights_scale, sums.shape());
  const auto output_scale = to_scalar<float>(in[kQLinearOutputScale]);
  const std::span<double> values = sums.mutable_values<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(values[i]) *
                requantization_factor(data_scales[i], weights_scales[i], output_scale);
  }
  round_to_codes(sums, to_vector<double>(in[kQLinearOutputZeroPoint]), true, codes);
}

}  // namespace ingot

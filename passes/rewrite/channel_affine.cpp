#include "passes/rewrite/channel_affine.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/normalization/batch_normalization.h"

namespace ingot {
namespace {

std::optional<ChannelAffine> of_batch_normalization(const Node& node,
                                                    const BatchNormalization& op) {
  std::array<std::vector<double>, 4> parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Tensor* tensor = node.input(i + 1)->constant();
    if (tensor == nullptr || op.training_mode) return std::nullopt;
    parameters[i] = to_vector<double>(*tensor);
  }
  auto& [scale, shift, mean, variance] = parameters;
  for (std::size_t channel = 0; channel < scale.size(); ++channel) {
    scale[channel] /= std::sqrt(variance.at(channel) + op.epsilon);
    shift.at(channel) -= mean.at(channel) * scale[channel];
  }
  return ChannelAffine{scale, shift};
}

std::optional<ChannelAffine> of_arithmetic(const Node& node, const Value* data, std::int64_t axis) {
  const bool data_first = node.input(0) == data;
  const auto values = per_channel_values(node.input(data_first ? 1 : 0), *data->type.shape, axis);
  if (!values) return std::nullopt;
  ChannelAffine affine;
  for (const double value : *values) {
    std::pair<double, double> terms;
    if (node.op().is<Add>()) {
      terms = {1, value};
    } else if (node.op().is<Sub>()) {
      terms = data_first ? std::pair(1.0, -value) : std::pair(-1.0, value);
    } else if (node.op().is<Mul>()) {
      terms = {value, 0};
    } else if (node.op().is<Div>() && data_first) {
      terms = {1 / value, 0};
    } else {
      return std::nullopt;
    }
    affine.scale.push_back(terms.first);
    affine.shift.push_back(terms.second);
  }
  return affine;
}

}  // namespace

bool ChannelAffine::only_shifts() const {
  return std::ranges::all_of(scale, [](double factor) { return factor == 1; });
}

std::optional<std::vector<double>> per_channel_values(const Value* operand, const Dims& shape,
                                                      std::int64_t axis) {
  const Tensor* tensor = operand != nullptr ? operand->constant() : nullptr;
  if (tensor == nullptr || tensor->type() != ElementType::F32 ||
      tensor->rank() > std::ssize(shape) || !shape[axis].is_number()) {
    return std::nullopt;
  }
  const std::int64_t channels = shape[axis].number();
  if (tensor->size() == 1) return std::vector<double>(channels, to_scalar<double>(*tensor));
  const std::int64_t own_axis = axis - (std::ssize(shape) - tensor->rank());
  if (own_axis < 0 || tensor->shape()[own_axis] != channels || tensor->size() != channels) {
    return std::nullopt;
  }
  return to_vector<double>(*tensor);
}

std::optional<ChannelAffine> channel_affine(const Node& node, const Value* data,
                                            std::int64_t axis) {
  const Type& type = data->type;
  if (type.element != ElementType::F32 || !type.shape || axis >= std::ssize(*type.shape)) {
    return std::nullopt;
  }
  std::optional<ChannelAffine> affine;
  if (const auto* normalization = node.op().as<BatchNormalization>()) {
    if (axis == 1 && node.input(0) == data) affine = of_batch_normalization(node, *normalization);
  } else {
    affine = of_arithmetic(node, data, axis);
  }
  const auto is_finite = [](double value) { return std::isfinite(static_cast<float>(value)); };
  if (!affine || !std::ranges::all_of(affine->scale, is_finite) ||
      !std::ranges::all_of(affine->shift, is_finite)) {
    return std::nullopt;
  }
  return affine;
}

Tensor WeightChannels::scaled(const Tensor& weights, std::span<const double> factors, bool by_input,
                              double gain) const {
  Tensor result = weights.clone();
  const std::span<float> values = result.mutable_values<float>();
  for_each_run(weights.shape(),
               [&](std::int64_t in, std::int64_t out, std::int64_t offset, std::int64_t count) {
                 const double factor = gain * factors[by_input ? in : out];
                 for (float& value : values.subspan(offset, count)) {
                   value = static_cast<float>(value * factor);
                 }
               });
  return result;
}

Tensor to_f32_vector(const std::vector<double>& values) {
  return convert(Tensor::vector(values), ElementType::F32);
}

}  // namespace ingot

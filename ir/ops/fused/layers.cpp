#include "ir/ops/fused/layers.h"

#include <numeric>

#include "ir/convert.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

using Layer = FusedLayer;

void check_inputs(const Layer& layer, const Operands& in, const Dim& channels) {
  require_activation(in, Layer::kData, layer.input);
  in.require_element(Layer::kWeights, {layer.input ? ElementType::I8 : ElementType::F32});
  in.require_element(Layer::kBias, {ElementType::F32});
  in.require_element(Layer::kWeightScale, {ElementType::F32});
  in.require_element(Layer::kWeightZeroPoint, {ElementType::I8});
  require(in.has(Layer::kWeightScale) == layer.input.has_value() &&
              (layer.input || !in.has(Layer::kWeightZeroPoint)),
          "the weights have a scale exactly if the data is quantized");
  for (const std::size_t slot : {Layer::kBias, Layer::kWeightScale, Layer::kWeightZeroPoint}) {
    in.require_rank(slot, 1);
    if (in.has(slot) && in.ranked(slot)) {
      unify(in.dims(slot)[0], channels, "a per-channel input and the weights' channels");
    }
  }
}

/// Calls `update(element, channel)` for each element of an f64 tensor.
template <class Update>
void update_by_channel(Tensor& tensor, std::int64_t axis, const Update& update) {
  const AxisSplit split(tensor.shape(), axis);
  const std::span<double> values = tensor.mutable_values<double>();
  for (std::int64_t i = 0; i < tensor.size(); ++i) update(values[i], i / split.inner % split.size);
}

/// The data in f64, less its zero point, so that padding with 0 is right.
Tensor centred_data(const Layer& layer, const Tensor& data) {
  Tensor centred = convert(data, ElementType::F64);
  if (!layer.input) return centred;
  for (double& value : centred.mutable_values<double>()) value -= layer.input->zero_point;
  return centred;
}

Tensor centred_weights(Inputs in, std::int64_t channel_axis) {
  Tensor centred = convert(in[Layer::kWeights], ElementType::F64);
  if (!in.has(Layer::kWeightZeroPoint)) return centred;
  const auto zero_points = in[Layer::kWeightZeroPoint].values<std::int8_t>();
  update_by_channel(centred, channel_axis,
                    [&](double& weight, std::int64_t channel) { weight -= zero_points[channel]; });
  return centred;
}

void scale_and_add_bias(const Layer& layer, Inputs in, Tensor& sums, std::int64_t channel_axis) {
  if (layer.input) {
    const auto scales = in[Layer::kWeightScale].values<float>();
    update_by_channel(sums, channel_axis, [&](double& sum, std::int64_t channel) {
      sum *= static_cast<double>(layer.input->scale) * scales[channel];
    });
  }
  if (in.has(Layer::kBias)) {
    const auto bias = in[Layer::kBias].values<float>();
    update_by_channel(sums, channel_axis,
                      [&](double& sum, std::int64_t channel) { sum += bias[channel]; });
  }
}

bool is_ranked(const Operands& in) { return in.ranked(Layer::kData) && in.ranked(Layer::kWeights); }

}  // namespace

Tensor as_channels_first(const Tensor& tensor, bool channels_last) {
  return channels_last ? transposed(tensor, to_channels_first(tensor.rank())) : tensor;
}

Tensor as_stored(const Tensor& tensor, bool channels_last) {
  return channels_last ? transposed(tensor, to_channels_last(tensor.rank())) : tensor;
}

Types FusedConv::infer(const Operands& in) const {
  std::optional<Dims> shape;
  if (is_ranked(in)) {
    const Dims data = as_channels_first(in.dims(kData), channels_last);
    shape = as_stored(conv.output_dims(data, in.dims(kWeights)), channels_last);
  }
  check_inputs(*this, in, shape ? in.dims(kWeights)[0] : Dim());
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedConv::evaluate(Inputs in, Outputs out) const {
  const Tensor data = centred_data(*this, as_channels_first(in[kData], channels_last));
  Tensor sums = conv.sums(data, centred_weights(in, 0));
  scale_and_add_bias(*this, in, sums, 1);
  epilogue.evaluate(as_stored(sums, channels_last), in, kFirstOperand, out[0]);
}

Dim FusedConv::multiply_adds(const Operands& in) const {
  if (!is_ranked(in)) return {};
  return conv.multiply_adds(as_channels_first(in.dims(kData), channels_last), in.dims(kWeights));
}

Types FusedMatMul::infer(const Operands& in) const {
  in.require_rank(kWeights, 2);
  std::optional<Dims> shape;
  if (is_ranked(in)) {
    shape = in.dims(kData);
    require(!shape->empty(), "the data cannot be a scalar");
    unify(shape->back(), in.dims(kWeights)[1 - channel_axis()], "the inner sizes");
    shape->back() = in.dims(kWeights)[channel_axis()];
  }
  check_inputs(*this, in, shape ? shape->back() : Dim());
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedMatMul::evaluate(Inputs in, Outputs out) const {
  const Tensor data = centred_data(*this, in[kData]);
  Tensor weights = centred_weights(in, channel_axis());
  if (!transposed_weights) weights = transposed(weights, {1, 0});
  const std::int64_t channels = weights.shape()[0];
  const std::int64_t depth = weights.shape()[1];
  Extents shape = data.shape();
  shape.at(shape.size() - 1) = channels;
  Tensor sums = Tensor::uninitialized(ElementType::F64, shape);
  for (std::int64_t i = 0; i < sums.size(); ++i) {
    const auto row = data.values<double>().subspan(i / channels * depth, depth);
    const auto column = weights.values<double>().subspan(i % channels * depth, depth);
    sums.mutable_values<double>()[i] =
        std::inner_product(row.begin(), row.end(), column.begin(), 0.0);
  }
  scale_and_add_bias(*this, in, sums, sums.rank() - 1);
  epilogue.evaluate(sums, in, kFirstOperand, out[0]);
}

Dim FusedMatMul::multiply_adds(const Operands& in) const {
  return is_ranked(in) ? product(in.dims(kData)) * in.dims(kWeights)[channel_axis()] : Dim();
}

}  // namespace ingot

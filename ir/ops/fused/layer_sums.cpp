#include "ir/ops/fused/layer_sums.h"

#include "ir/convert.h"
#include "ir/ops/fused/layers.h"

namespace ingot {
namespace {

using Layer = FusedLayer;

/// Calls `update(element, channel)` for each element of an f64 tensor.
template <class Update>
void update_by_channel(Tensor& tensor, std::int64_t axis, const Update& update) {
  const AxisSplit split(tensor.shape(), axis);
  const std::span<double> values = tensor.mutable_values<double>();
  for (std::int64_t i = 0; i < tensor.size(); ++i) update(values[i], i / split.inner % split.size);
}

}  // namespace

void check_layer_inputs(const std::optional<Quantization>& input, const Operands& in,
                        const Dim& channels) {
  require_activation(in, Layer::kData, input);
  in.require_element(Layer::kWeights,
                     input ? TypeSet{ElementType::I8}
                           : TypeSet{ElementType::F32, ElementType::I16, ElementType::BF16});
  in.require_element(Layer::kBias, {ElementType::F32});
  in.require_element(Layer::kWeightScale, {ElementType::F32});
  in.require_element(Layer::kWeightZeroPoint, {ElementType::I8});
  require(in.has(Layer::kWeightScale) != kFloats.contains(in.element(Layer::kWeights)) &&
              (input || !in.has(Layer::kWeightZeroPoint)),
          "the weights have a scale exactly if they are integers, and a zero point only in int8");
  for (const std::size_t slot : {Layer::kBias, Layer::kWeightScale, Layer::kWeightZeroPoint}) {
    in.require_rank(slot, 1);
    if (in.has(slot) && in.ranked(slot)) {
      unify(in.dims(slot)[0], channels, "a per-channel input and the weights' channels");
    }
  }
}

Tensor centred_data(const std::optional<Quantization>& input, const Tensor& data) {
  Tensor centred = convert(data, ElementType::F64);
  if (!input) return centred;
  for (double& value : centred.mutable_values<double>()) value -= input->zero_point;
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

void scale_and_add_bias(const std::optional<Quantization>& input, Inputs in, Tensor& sums,
                        std::int64_t channel_axis) {
  if (in.has(Layer::kWeightScale)) {
    const double step = input ? input->scale : 1;
    const auto scales = in[Layer::kWeightScale].values<float>();
    update_by_channel(sums, channel_axis,
                      [&](double& sum, std::int64_t channel) { sum *= step * scales[channel]; });
  }
  if (in.has(Layer::kBias)) {
    const auto bias = in[Layer::kBias].values<float>();
    update_by_channel(sums, channel_axis,
                      [&](double& sum, std::int64_t channel) { sum += bias[channel]; });
  }
}

}  // namespace ingot

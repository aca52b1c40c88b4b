#include "ir/ops/fused/layers.h"

#include <numeric>

#include "base/stop.h"
#include "ir/int16.h"
#include "ir/ops/fused/layer_sums.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

using Layer = FusedLayer;

bool is_ranked(const Operands& in) { return in.ranked(Layer::kData) && in.ranked(Layer::kWeights); }

/// Rounds the rows of an f64 tensor in place.
Tensor with_int16_rows(Tensor data) {
  const std::int64_t depth = data.shape().back();
  for (std::int64_t at = 0; at < data.size(); at += depth) {
    round_row_to_int16(data.mutable_values<double>().subspan(at, depth));
  }
  return data;
}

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
  check_layer_inputs(input, in, shape ? in.dims(kWeights)[0] : Dim());
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedConv::evaluate(Inputs in, Outputs out) const {
  Tensor data = centred_data(input, as_channels_first(in[kData], channels_last));
  if (in[kWeights].type() == ElementType::I16) {
    data = as_channels_first(with_int16_rows(as_stored(data, true)), true);
  }
  Tensor sums = conv.sums(data, centred_weights(in, 0));
  scale_and_add_bias(input, in, sums, 1);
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
  check_layer_inputs(input, in, shape ? shape->back() : Dim());
  if (!has_padding) return {epilogue.infer(shape, in, kFirstOperand)};
  const std::size_t slot = kFirstOperand + epilogue.operand_count();
  require(in.has(slot), "its padding is missing");
  in.require_element(slot, {ElementType::Bool});
  return {epilogue.infer(shape, in, kFirstOperand, 1)};
}

void FusedMatMul::evaluate(Inputs in, Outputs out) const {
  Tensor data = centred_data(input, in[kData]);
  if (in[kWeights].type() == ElementType::I16) data = with_int16_rows(data);
  Tensor weights = centred_weights(in, channel_axis());
  if (!transposed_weights) weights = transposed(weights, {1, 0});
  const std::int64_t channels = weights.shape()[0];
  const std::int64_t depth = weights.shape()[1];
  Extents shape = data.shape();
  shape.at(shape.size() - 1) = channels;
  Tensor sums = Tensor::uninitialized(ElementType::F64, shape);
  for (std::int64_t i = 0; i < sums.size(); ++i) {
    StopScope::check();
    const auto row = data.values<double>().subspan(i / channels * depth, depth);
    const auto column = weights.values<double>().subspan(i % channels * depth, depth);
    sums.mutable_values<double>()[i] =
        std::inner_product(row.begin(), row.end(), column.begin(), 0.0);
  }
  scale_and_add_bias(input, in, sums, sums.rank() - 1);
  epilogue.evaluate(sums, in, kFirstOperand, out[0]);
}

Dim FusedMatMul::multiply_adds(const Operands& in) const {
  return is_ranked(in) ? product(in.dims(kData)) * in.dims(kWeights)[channel_axis()] : Dim();
}

}  // namespace ingot

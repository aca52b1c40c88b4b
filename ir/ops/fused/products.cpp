#include "ir/ops/fused/products.h"

#include "ir/convert.h"
#include "ir/ops/fused/layer_sums.h"
#include "ir/ops/fused/part.h"
#include "ir/ops/linear/matmul.h"

namespace ingot {

namespace {

/// The weights less their zero points, in f64.
Tensor centred_by_group(Inputs in, std::int64_t groups) {
  Tensor centred = convert(in[FusedLayer::kWeights], ElementType::F64);
  if (!in.has(FusedLayer::kWeightZeroPoint)) return centred;
  const auto zero_points = in[FusedLayer::kWeightZeroPoint].values<std::int8_t>();
  const AxisSplit split(centred.shape(), 1);
  for (std::int64_t i = 0; i < centred.size(); ++i) {
    const std::int64_t group = i / (centred.size() / groups);
    centred.mutable_values<double>()[i] -=
        zero_points[(group * split.size) + (i / split.inner % split.size)];
  }
  return centred;
}

}  // namespace

Types FusedConvTranspose::infer(const Operands& in) const {
  std::optional<Dims> shape;
  Dim channels;
  if (in.ranked(0) && in.ranked(1)) {
    const Dims dims = conv.output_dims(as_channels_first(in.dims(0), channels_last), in.dims(1));
    channels = dims[1];
    shape = as_stored(dims, channels_last);
  }
  in.require_element(FusedLayer::kWeights, {ElementType::F32, ElementType::I8});
  check_layer_inputs(input, in, channels);
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedConvTranspose::evaluate(Inputs in, Outputs out) const {
  const Tensor data = centred_data(input, as_channels_first(in[0], channels_last));
  Tensor sums = evaluate_part(conv, {data, centred_by_group(in, conv.group)});
  scale_and_add_bias(input, in, sums, 1);
  epilogue.evaluate(as_stored(sums, channels_last), in, kFirstOperand, out[0]);
}

Dim FusedConvTranspose::multiply_adds(const Operands& in) const { return conv.multiply_adds(in); }

Types FusedBatchMatMul::infer(const Operands& in) const {
  in.require_element(1, {ElementType::F32});
  std::optional<Dims> shape;
  if (in.ranked(0) && in.ranked(1)) {
    require(in.rank(0) >= 2 && in.rank(1) >= 2, "{} and {} must both be matrices", in.type(0),
            in.type(1));
    shape = matmul_shape(in.dims(0), in.dims(1));
  }
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedBatchMatMul::evaluate(Inputs in, Outputs out) const {
  epilogue.evaluate(evaluate_part(MatMul{}, {in[0], in[1]}), in, kFirstOperand, out[0]);
}

Dim FusedBatchMatMul::multiply_adds(const Operands& in) const { return MatMul{}.multiply_adds(in); }

}  // namespace ingot

#include "ir/ops/fused/products.h"

#include "ir/ops/fused/part.h"
#include "ir/ops/linear/matmul.h"

namespace ingot {

Types FusedConvTranspose::infer(const Operands& in) const {
  in.require_element(FusedLayer::kWeights, {ElementType::F32});
  in.require_element(FusedLayer::kBias, {ElementType::F32});
  in.require_rank(FusedLayer::kBias, 1);
  require(!in.has(FusedLayer::kWeightScale) && !in.has(FusedLayer::kWeightZeroPoint),
          "its weights cannot be quantized");
  std::optional<Dims> shape;
  if (in.ranked(0) && in.ranked(1)) {
    const Dims dims = conv.output_dims(as_channels_first(in.dims(0), channels_last), in.dims(1));
    if (in.has(FusedLayer::kBias) && in.ranked(FusedLayer::kBias)) {
      unify(dims[1], in.dims(FusedLayer::kBias)[0], "the output channels and the bias");
    }
    shape = as_stored(dims, channels_last);
  }
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedConvTranspose::evaluate(Inputs in, Outputs out) const {
  std::vector<Tensor> inputs = {as_channels_first(in[0], channels_last), in[1]};
  if (in.has(FusedLayer::kBias)) inputs.push_back(in[FusedLayer::kBias]);
  epilogue.evaluate(as_stored(evaluate_part(conv, inputs), channels_last), in, kFirstOperand,
                    out[0]);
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

#include "ir/ops/fused/normalization.h"

#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/part.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/one_way_broadcast.h"

namespace ingot {

template <bool Centers>
Types FusedNormalization<Centers>::infer(const Operands& in) const {
  for (const std::size_t slot : {kScale, kBias, kResidual})
    in.require_element(slot, {ElementType::F32});
  require(Centers || !in.has(kBias), "it takes no bias");
  require(in.has(kResidual) || in.output_count() < 2, "there is no sum without a residual");
  std::optional<Dims> shape = in.type(kData).shape;
  if (shape && in.has(kResidual)) {
    shape =
        in.ranked(kResidual) ? std::optional(broadcast(*shape, in.dims(kResidual))) : std::nullopt;
  }
  if (shape) {
    normalize_axis(axis, std::ssize(*shape));
    if (in.ranked(kScale)) require_broadcasts_to(in.dims(kScale), *shape, "the scale");
    if (in.has(kBias) && in.ranked(kBias))
      require_broadcasts_to(in.dims(kBias), *shape, "the bias");
  }
  return {epilogue.infer(shape, in, kFirstOperand), {ElementType::F32, shape}};
}

template <bool Centers>
void FusedNormalization<Centers>::evaluate(Inputs in, Outputs out) const {
  const Tensor sum =
      in.has(kResidual) ? evaluate_part(Add{}, {in[kData], in[kResidual]}) : in[kData];
  if (out.has(1)) out[1].copy_from(sum);
  std::vector<Tensor> inputs = {sum, in[kScale]};
  if (in.has(kBias)) inputs.push_back(in[kBias]);
  epilogue.evaluate(evaluate_part(TrailingNormalization<Centers>{axis, epsilon}, inputs), in,
                    kFirstOperand, out[0]);
}

template struct FusedNormalization<true>;
template struct FusedNormalization<false>;

}  // namespace ingot

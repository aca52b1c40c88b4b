#include "ir/ops/fused/pool.h"

#include "ir/ops/fused/layers.h"

namespace ingot {

Types FusedPool::infer(const Operands& in) const {
  require_activation(in, 0, input);
  require(pooling.kind != PoolKind::Lp, "it pools only by maximum or average");
  std::optional<Dims> shape;
  if (in.ranked(0)) {
    const Dims data = as_channels_first(in.dims(0), channels_last);
    shape = as_stored(pooling.output_dims(data), channels_last);
  }
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedPool::evaluate(Inputs in, Outputs out) const {
  const Tensor data = as_channels_first(real_values(in[0], input), channels_last);
  epilogue.evaluate(as_stored(pooling.apply(data), channels_last), in, kFirstOperand, out[0]);
}

}  // namespace ingot

#include "ir/ops/convolution/pool.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/reshape.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

struct MeanOverImage {
  Capture x;
  Pattern pattern() const { return op_starting<ReduceMean>(x); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const ReduceMean& mean = *match.root().op().as<ReduceMean>();
    const Operands in = match.root().operands();
    const std::optional<Extents> axes = reduced_axes(in, mean.noop_with_empty_axes);
    // A mean over the last axis of three is more likely part of a normalization.
    if (!axes || in.element(0) != ElementType::F32 || in.rank(0) < 4 ||
        *axes != spatial(identity_permutation(in.rank(0)))) {
      return decline();
    }
    Value* pooled = patch.add(GlobalAveragePool{}, {match[x]});
    pooled->origin.tensor = match.root().output()->origin.tensor + "/pooled";
    return mean.keepdims ? pooled : patch.add(Flatten{}, {pooled});
  }
};

}  // namespace

Pass recognize_global_pooling() {
  return rewrite_pass<MeanOverImage>(
      "global-pooling", "Turns a ReduceMean over all spatial axes into GlobalAveragePool.");
}

}  // namespace ingot

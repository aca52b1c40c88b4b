#include "ir/ops/quantization/cast.h"
#include "ir/ops/shape/identity.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

struct RemoveIdentity {
  Capture x;
  Pattern pattern() const { return op<Identity>(x); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const { return match[x]; }
};

/// The driver keeps a Dropout whose mask is read.
struct RemoveDropout {
  Capture x;
  Pattern pattern() const { return op_starting<Dropout>(x); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const {
    constexpr std::size_t kTrainingMode = 2;
    const Operands in = match.root().operands();
    if (in.has(kTrainingMode) && in.scalar(kTrainingMode) != 0) {
      return decline("it may run in training mode");
    }
    return match[x];
  }
};

struct RemoveCastToSameType {
  Capture x;
  Pattern pattern() const { return op<Cast>(x); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const {
    const ElementType type = match[x]->type.element;
    // A cast to float8 may saturate an infinity.
    if (match.root().output()->type.element != type || kTinyFloats.contains(type)) return decline();
    return match[x];
  }
};

}  // namespace

Pass remove_identities() {
  return rewrite_pass<RemoveIdentity, RemoveDropout, RemoveCastToSameType>(
      "remove-identities", "Removes Identity, Dropout and casts to the same type.");
}

}  // namespace ingot

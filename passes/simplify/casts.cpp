#include "ir/ops/quantization/cast.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// The binary digits in which a type holds integers exactly.
int exact_digits(ElementType type) {
  const std::map<ElementType, int> significands{{ElementType::BF16, 8},
                                                {ElementType::F16, 11},
                                                {ElementType::F32, 24},
                                                {ElementType::F64, 53}};
  if (kFloats.contains(type)) return significands.at(type);
  return bit_width(type) - (kSignedIntegers.contains(type) ? 1 : 0);
}

/// Whether `wide` has every value of `narrow`.
bool holds(ElementType wide, ElementType narrow) {
  if (!kNumbers.contains(wide)) return false;
  if (narrow == wide || narrow == ElementType::Bool) return true;
  if (kFloats.contains(narrow))
    return kFloats.contains(wide) && bit_width(wide) > bit_width(narrow);
  if (kSignedIntegers.contains(narrow) && kUnsignedIntegers.contains(wide)) return false;
  return kIntegers.contains(narrow) && exact_digits(wide) >= exact_digits(narrow);
}

struct MergeCasts {
  Capture middle;
  Pattern pattern() const { return op<Cast>(result_of<Cast>(middle)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    Value* x = match.node(middle).input(0);
    const ElementType from = x->type.element;
    const ElementType via = match[middle]->type.element;
    const ElementType to = match.root().output()->type.element;
    if (!holds(via, from))
      return decline(formatted("the cast from {} to {} can lose something", from, via));
    // An integer that does not fit wraps, but a float does not.
    const bool may_wrap = kFloats.contains(via) && !kFloats.contains(from) &&
                          (kIntegers | kTinyIntegers).contains(to) && !holds(to, from);
    if (may_wrap) return decline();
    return to == from ? x : patch.add(match.root().op(), {x});
  }
};

}  // namespace

Pass merge_casts() {
  return rewrite_pass<MergeCasts>("merge-casts", "Skips a Cast in a chain if it loses nothing.");
}

}  // namespace ingot

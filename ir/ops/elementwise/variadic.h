// Operators of any number of inputs that broadcast against each other.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class VariadicKind { Sum, Mean, Min, Max };

constexpr auto names_of(VariadicKind /*kind*/) {
  return std::to_array<std::string_view>({"Sum", "Mean", "Min", "Max"});
}

constexpr Signature signature_of(VariadicKind kind) {
  return {.inputs = {1, kVariadic},
          .types = kind == VariadicKind::Mean ? kFloats : kNumbers,
          .traits = Trait::Elementwise | Trait::Commutative | Trait::AnyRank | Trait::WidensHalf};
}

Types infer_variadic(VariadicKind kind, const Operands& in);
void evaluate_variadic(VariadicKind kind, Inputs in, Outputs out);

template <VariadicKind Kind>
struct VariadicFamily {
  static constexpr std::string_view kName = names_of(Kind)[static_cast<std::size_t>(Kind)];
  static constexpr Signature kSignature = signature_of(Kind);

  Types infer(const Operands& in) const { return infer_variadic(Kind, in); }
  void evaluate(Inputs in, Outputs out) const { evaluate_variadic(Kind, in, out); }
};

using Sum = VariadicFamily<VariadicKind::Sum>;
using Mean = VariadicFamily<VariadicKind::Mean>;
using Min = VariadicFamily<VariadicKind::Min>;
using Max = VariadicFamily<VariadicKind::Max>;

}  // namespace ingot

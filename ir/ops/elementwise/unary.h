// Mathematical and logical functions of one input. Tanh is among the activations.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class UnaryKind {
  Abs,
  Neg,
  Sign,
  Ceil,
  Floor,
  Round,
  Reciprocal,
  Sqrt,
  Exp,
  Log,
  Erf,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Asinh,
  Acosh,
  Atanh,
  Not,
  BitwiseNot,
  IsNaN
};

constexpr auto names_of(UnaryKind /*kind*/) {
  return std::to_array<std::string_view>(
      {"Abs",  "Neg",   "Sign",  "Ceil",  "Floor", "Round",      "Reciprocal", "Sqrt", "Exp",
       "Log",  "Erf",   "Sin",   "Cos",   "Tan",   "Asin",       "Acos",       "Atan", "Sinh",
       "Cosh", "Asinh", "Acosh", "Atanh", "Not",   "BitwiseNot", "IsNaN"});
}

constexpr Signature unary_signature(TypeSet types) {
  return {.types = types, .traits = Trait::Elementwise | Trait::AnyRank | Trait::WidensHalf};
}

constexpr Signature signature_of(UnaryKind kind) {
  switch (kind) {
    case UnaryKind::Abs:
    case UnaryKind::Sign:
    case UnaryKind::Erf:
      return unary_signature(kNumbers);
    case UnaryKind::Neg:
      return unary_signature(kFloats | kSignedIntegers);
    case UnaryKind::Not:
      return unary_signature(kBooleans);
    case UnaryKind::BitwiseNot:
      return unary_signature(kIntegers);
    case UnaryKind::IsNaN:
      return unary_signature(kFloats | kTinyFloats);
    default:
      return unary_signature(kFloats);
  }
}

Types infer_unary(UnaryKind kind, const Operands& in);
void evaluate_unary(UnaryKind kind, Inputs in, Outputs out);

template <UnaryKind Kind>
struct UnaryFamily {
  static constexpr std::string_view kName = names_of(Kind)[static_cast<std::size_t>(Kind)];
  static constexpr Signature kSignature = signature_of(Kind);

  Types infer(const Operands& in) const { return infer_unary(Kind, in); }
  void evaluate(Inputs in, Outputs out) const { evaluate_unary(Kind, in, out); }
};

using Abs = UnaryFamily<UnaryKind::Abs>;
using Neg = UnaryFamily<UnaryKind::Neg>;
using Sign = UnaryFamily<UnaryKind::Sign>;
using Ceil = UnaryFamily<UnaryKind::Ceil>;
using Floor = UnaryFamily<UnaryKind::Floor>;
/// Halves go to the even neighbour.
using Round = UnaryFamily<UnaryKind::Round>;
using Reciprocal = UnaryFamily<UnaryKind::Reciprocal>;
using Sqrt = UnaryFamily<UnaryKind::Sqrt>;
using Exp = UnaryFamily<UnaryKind::Exp>;
using Log = UnaryFamily<UnaryKind::Log>;
using Erf = UnaryFamily<UnaryKind::Erf>;
using Sin = UnaryFamily<UnaryKind::Sin>;
using Cos = UnaryFamily<UnaryKind::Cos>;
using Tan = UnaryFamily<UnaryKind::Tan>;
using Asin = UnaryFamily<UnaryKind::Asin>;
using Acos = UnaryFamily<UnaryKind::Acos>;
using Atan = UnaryFamily<UnaryKind::Atan>;
using Sinh = UnaryFamily<UnaryKind::Sinh>;
using Cosh = UnaryFamily<UnaryKind::Cosh>;
using Asinh = UnaryFamily<UnaryKind::Asinh>;
using Acosh = UnaryFamily<UnaryKind::Acosh>;
using Atanh = UnaryFamily<UnaryKind::Atanh>;
using Not = UnaryFamily<UnaryKind::Not>;
using BitwiseNot = UnaryFamily<UnaryKind::BitwiseNot>;
using IsNaN = UnaryFamily<UnaryKind::IsNaN>;

struct IsInf {
  static constexpr std::string_view kName = "IsInf";
  static constexpr Signature kSignature = unary_signature(kFloats | kTinyFloats);

  bool detect_negative = true;
  bool detect_positive = true;

  static void fields(auto& self, auto& visit) {
    visit("detect_negative", self.detect_negative);
    visit("detect_positive", self.detect_positive);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

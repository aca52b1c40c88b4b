// Operators of two inputs that broadcast against each other.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class BinaryKind {
  Add,
  Sub,
  Mul,
  Div,
  Pow,
  Equal,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  And,
  Or,
  Xor,
  BitwiseAnd,
  BitwiseOr,
  BitwiseXor
};

constexpr auto names_of(BinaryKind /*kind*/) {
  return std::to_array<std::string_view>({"Add", "Sub", "Mul", "Div", "Pow", "Equal", "Less",
                                          "LessOrEqual", "Greater", "GreaterOrEqual", "And", "Or",
                                          "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor"});
}

constexpr Signature binary_signature(TypeSet types, Trait traits = Trait::None) {
  return {.inputs = {2, 2},
          .types = types,
          .traits = Trait::Elementwise | Trait::AnyRank | Trait::WidensHalf | traits};
}

constexpr Signature signature_of(BinaryKind kind) {
  switch (kind) {
    case BinaryKind::Add:
    case BinaryKind::Mul:
      return binary_signature(kNumbers, Trait::Commutative);
    case BinaryKind::Equal:
      return binary_signature(kNumbers | kBooleans, Trait::Commutative);
    case BinaryKind::And:
    case BinaryKind::Or:
    case BinaryKind::Xor:
      return binary_signature(kBooleans, Trait::Commutative);
    case BinaryKind::BitwiseAnd:
    case BinaryKind::BitwiseOr:
    case BinaryKind::BitwiseXor:
      return binary_signature(kIntegers, Trait::Commutative);
    default:
      return binary_signature(kNumbers);
  }
}

Types infer_binary(BinaryKind kind, const Operands& in);
void evaluate_binary(BinaryKind kind, Inputs in, Outputs out);

template <BinaryKind Kind>
struct BinaryFamily {
  static constexpr std::string_view kName = names_of(Kind)[static_cast<std::size_t>(Kind)];
  static constexpr Signature kSignature = signature_of(Kind);

  Types infer(const Operands& in) const { return infer_binary(Kind, in); }
  void evaluate(Inputs in, Outputs out) const { evaluate_binary(Kind, in, out); }
};

using Add = BinaryFamily<BinaryKind::Add>;
using Sub = BinaryFamily<BinaryKind::Sub>;
using Mul = BinaryFamily<BinaryKind::Mul>;
/// Integers round towards zero.
using Div = BinaryFamily<BinaryKind::Div>;
/// The exponent may be of another type than the base.
using Pow = BinaryFamily<BinaryKind::Pow>;
using Equal = BinaryFamily<BinaryKind::Equal>;
using Less = BinaryFamily<BinaryKind::Less>;
using LessOrEqual = BinaryFamily<BinaryKind::LessOrEqual>;
using Greater = BinaryFamily<BinaryKind::Greater>;
using GreaterOrEqual = BinaryFamily<BinaryKind::GreaterOrEqual>;
using And = BinaryFamily<BinaryKind::And>;
using Or = BinaryFamily<BinaryKind::Or>;
using Xor = BinaryFamily<BinaryKind::Xor>;
using BitwiseAnd = BinaryFamily<BinaryKind::BitwiseAnd>;
using BitwiseOr = BinaryFamily<BinaryKind::BitwiseOr>;
using BitwiseXor = BinaryFamily<BinaryKind::BitwiseXor>;

/// The remainder has the sign of the divisor, or with `fmod` that of the dividend.
struct Mod {
  static constexpr std::string_view kName = "Mod";
  static constexpr Signature kSignature = binary_signature(kNumbers);

  bool fmod = false;

  static void fields(auto& self, auto& visit) { visit("fmod", self.fmod); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

enum class ShiftDirection { Left, Right };

constexpr auto names_of(ShiftDirection /*direction*/) {
  return std::to_array<std::string_view>({"LEFT", "RIGHT"});
}

/// A shift by the type's width or more gives zero.
struct BitShift {
  static constexpr std::string_view kName = "BitShift";
  static constexpr Signature kSignature = binary_signature(kUnsignedIntegers);

  ShiftDirection direction = ShiftDirection::Left;

  static void fields(auto& self, auto& visit) { visit.required("direction", self.direction); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Multiplies negative values by a slope, which broadcasts to the data.
struct PRelu {
  static constexpr std::string_view kName = "PRelu";
  static constexpr Signature kSignature = binary_signature(kNumbers);

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Activation> activation(const Operands& in) const;
};

}  // namespace ingot

// Operators that make a tensor out of a few numbers.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Fills the shape in input 0 with the one element of `value`.
struct ConstantOfShape {
  static constexpr std::string_view kName = "ConstantOfShape";
  static constexpr Signature kSignature{.types = kIntegers,
                                        .traits = Trait::Cheap | Trait::AnyRank};

  Tensor value = Tensor::zeros(ElementType::F32, {1});

  static void fields(auto& self, auto& visit) { visit("value", self.value); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Inputs: start, limit, delta. Element i is `start + i * delta`.
struct Range {
  static constexpr std::string_view kName = "Range";
  static constexpr Signature kSignature{
      .inputs = {3, 3},
      .types = kFloats | kSignedIntegers,
      .traits = Trait::AnyRank,
      .limits = "floats are computed in f64 and rounded once, whatever stash_type says"};

  std::optional<ElementType> stash_type;

  static void fields(auto& self, auto& visit) { visit("stash_type", self.stash_type); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// A matrix of the input's shape, with ones on the diagonal `k` and zeros elsewhere.
struct EyeLike {
  static constexpr std::string_view kName = "EyeLike";
  static constexpr Signature kSignature{.types = kNumbers | kBooleans,
                                        .traits = Trait::ReadsShapeOnly | Trait::AnyRank};

  std::optional<ElementType> dtype;
  std::int64_t k = 0;

  static void fields(auto& self, auto& visit) {
    visit("dtype", self.dtype);
    visit("k", self.k);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

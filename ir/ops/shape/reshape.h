// Operators that give the same bytes another shape.
#pragma once

#include "ir/operator.h"

namespace ingot {

inline constexpr Trait kReshapeTraits =
    Trait::Reshapes | Trait::SelectsElements | Trait::Cheap | Trait::AnyRank;

/// Inputs: data, shape. A size of -1 takes what is left, and one of 0 copies the data's size on
/// that axis unless `allowzero` is set.
struct Reshape {
  static constexpr std::string_view kName = "Reshape";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = kReshapeTraits};

  bool allowzero = false;

  static void fields(auto& self, auto& visit) { visit("allowzero", self.allowzero); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const { out[0].copy_from(in[0]); }
};

/// Makes a matrix whose rows are the axes before `axis`.
struct Flatten {
  static constexpr std::string_view kName = "Flatten";
  static constexpr Signature kSignature{.traits = kReshapeTraits};

  std::int64_t axis = 1;

  static void fields(auto& self, auto& visit) { visit("axis", self.axis); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const { out[0].copy_from(in[0]); }
};

/// Inputs: data, axes. Without axes, or with none listed, it removes every axis of size 1.
struct Squeeze {
  static constexpr std::string_view kName = "Squeeze";
  static constexpr Signature kSignature{.inputs = {1, 2}, .traits = kReshapeTraits};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const { out[0].copy_from(in[0]); }
};

/// Inputs: data, and the axes of the output that are new.
struct Unsqueeze {
  static constexpr std::string_view kName = "Unsqueeze";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = kReshapeTraits};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const { out[0].copy_from(in[0]); }
};

}  // namespace ingot

// The operators on optionals. A tensor or sequence counts as an optional that holds it.
#pragma once

#include "ir/operator.h"

namespace ingot {

struct Optional {
  static constexpr std::string_view kName = "Optional";
  static constexpr Signature kSignature{.inputs = {0, 1}, .traits = Trait::Containers};

  /// Without an input, what the empty optional would hold: ONNX's attribute `type`.
  std::optional<ElementType> element;
  bool is_sequence = false;

  static void fields(auto& self, auto& visit) {
    visit("element", self.element);
    visit("is_sequence", self.is_sequence);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

struct OptionalHasElement {
  static constexpr std::string_view kName = "OptionalHasElement";
  static constexpr Signature kSignature{.inputs = {0, 1}, .traits = Trait::Containers};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

struct OptionalGetElement {
  static constexpr std::string_view kName = "OptionalGetElement";
  static constexpr Signature kSignature{.traits = Trait::Containers};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

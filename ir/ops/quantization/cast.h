// The operators that change a tensor's element type and nothing else.
#pragma once

#include "ir/operator.h"
#include "ir/tiny_types.h"

namespace ingot {

/// Converts each element as ir/convert.h describes.
struct Cast {
  static constexpr std::string_view kName = "Cast";
  static constexpr Signature kSignature{.traits = Trait::Elementwise | Trait::AnyRank,
                                        .limits = "no strings"};

  ElementType to = ElementType::Undefined;
  /// These two matter only for float8 results: see TinyFloatRules.
  bool saturate = true;
  RoundMode round_mode = RoundMode::Up;

  static void fields(auto& self, auto& visit) {
    visit.required("to", self.to);
    visit("saturate", self.saturate);
    visit("round_mode", self.round_mode);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Reads each element's bits as another type of the same width.
struct BitCast {
  static constexpr std::string_view kName = "BitCast";
  static constexpr Signature kSignature{.traits = Trait::Elementwise | Trait::AnyRank};

  ElementType to = ElementType::Undefined;

  static void fields(auto& self, auto& visit) { visit.required("to", self.to); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

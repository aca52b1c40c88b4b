// Operators that turn a tensor's shape into data.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// The sizes of the axes [start, end).
struct Shape {
  static constexpr std::string_view kName = "Shape";
  static constexpr Signature kSignature{.traits =
                                            Trait::ReadsShapeOnly | Trait::Cheap | Trait::AnyRank};

  std::int64_t start = 0;
  std::optional<std::int64_t> end;

  static void fields(auto& self, auto& visit) {
    visit("start", self.start);
    visit("end", self.end);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// The number of elements.
struct Size {
  static constexpr std::string_view kName = "Size";
  static constexpr Signature kSignature = Shape::kSignature;

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

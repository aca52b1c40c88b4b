// Operators that pick elements by their values, so that their outputs' sizes depend on the data.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Inputs: data, condition. Keeps the slices along `axis`, or of the flattened data, whose
/// condition is true. The condition may be shorter than the axis.
struct Compress {
  static constexpr std::string_view kName = "Compress";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = Trait::SelectsElements};

  std::optional<std::int64_t> axis;

  static void fields(auto& self, auto& visit) { visit("axis", self.axis); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// The indices of the elements that are not zero, one row for each axis.
struct NonZero {
  static constexpr std::string_view kName = "NonZero";
  static constexpr Signature kSignature{.types = kNumbers | kBooleans, .traits = Trait::AnyRank};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// The distinct slices along `axis`, or elements without one. Then where each first occurs, which
/// of them each slice of the data is, and how often each occurs. All NaNs are equal, and sort last.
struct Unique {
  static constexpr std::string_view kName = "Unique";
  static constexpr Signature kSignature{
      .outputs = {1, 4}, .types = kNumbers | kBooleans, .traits = Trait::AnyRank};

  std::optional<std::int64_t> axis;
  bool sorted = true;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("sorted", self.sorted);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

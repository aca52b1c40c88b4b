// Reading a tensor at the indices in another. Inputs: data, indices. A negative index counts from
// the end, and one out of range is an Invalid error.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Takes whole slices along `axis`, whose place the indices' axes take.
struct Gather {
  static constexpr std::string_view kName = "Gather";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = Trait::SelectsElements};

  std::int64_t axis = 0;

  static void fields(auto& self, auto& visit) { visit("axis", self.axis); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Takes one element for each index: the one at the index's own position, except along `axis`.
struct GatherElements {
  static constexpr std::string_view kName = "GatherElements";
  static constexpr Signature kSignature = Gather::kSignature;

  std::int64_t axis = 0;

  static void fields(auto& self, auto& visit) { visit("axis", self.axis); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// The last axis of the indices holds tuples, which index the data's axes after `batch_dims`.
struct GatherND {
  static constexpr std::string_view kName = "GatherND";
  static constexpr Signature kSignature = Gather::kSignature;

  std::int64_t batch_dims = 0;

  static void fields(auto& self, auto& visit) { visit("batch_dims", self.batch_dims); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

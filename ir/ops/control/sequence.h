// The operators on sequences of tensors. They share the items' elements and never copy them,
// except to split or to join.
#pragma once

#include "ir/operator.h"

namespace ingot {

struct SequenceEmpty {
  static constexpr std::string_view kName = "SequenceEmpty";
  static constexpr Signature kSignature{.inputs = {0, 0}};

  ElementType dtype = ElementType::F32;

  static void fields(auto& self, auto& visit) { visit("dtype", self.dtype); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

struct SequenceConstruct {
  static constexpr std::string_view kName = "SequenceConstruct";
  static constexpr Signature kSignature{.inputs = {1, kVariadic}, .traits = Trait::AnyRank};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

struct SequenceLength {
  static constexpr std::string_view kName = "SequenceLength";
  static constexpr Signature kSignature{.traits = Trait::Containers};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

struct SequenceAt {
  static constexpr std::string_view kName = "SequenceAt";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = Trait::Containers};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Inserts in front of a position, or at the end.
struct SequenceInsert {
  static constexpr std::string_view kName = "SequenceInsert";
  static constexpr Signature kSignature{.inputs = {2, 3}, .traits = Trait::Containers};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Removes the item at a position, or the last.
struct SequenceErase {
  static constexpr std::string_view kName = "SequenceErase";
  static constexpr Signature kSignature{.inputs = {1, 2}, .traits = Trait::Containers};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Input 1 lists the lengths of the pieces, or is a scalar: the length of all but the last.
struct SplitToSequence {
  static constexpr std::string_view kName = "SplitToSequence";
  static constexpr Signature kSignature{.inputs = {1, 2}, .traits = Trait::AnyRank};

  std::int64_t axis = 0;
  bool keepdims = true;  ///< Counts only without input 1.

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("keepdims", self.keepdims);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

struct ConcatFromSequence {
  static constexpr std::string_view kName = "ConcatFromSequence";
  static constexpr Signature kSignature{.traits = Trait::Containers};

  std::int64_t axis = 0;
  bool new_axis = false;

  static void fields(auto& self, auto& visit) {
    visit.required("axis", self.axis);
    visit("new_axis", self.new_axis);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

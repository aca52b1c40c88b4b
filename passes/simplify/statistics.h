// Reads the sums, means and maxima in a written-out normalization.
#pragma once

#include "passes/rewrite/formula.h"

namespace ingot {

/// A formula whose reductions all fold the same axes of something shaped like `x`, which needs a
/// known rank.
class Statistics : public Formula {
 public:
  Statistics(Node& root, Value* x) : Formula(root, x, true) {}

  /// Ascending, and empty until a reduction is read.
  const Extents& axes() const { return axes_; }

  /// What a factor is the sum or the maximum of, or else null.
  Value* summed(const Value* factor);
  Value* maximized(const Value* factor);

  /// What `coefficient * factor` is the mean of, or else null.
  Value* averaged(double coefficient, const Value* factor);

  /// The factor of a value that is just that, apart from reshaping, or else null.
  Value* sole_factor(Value* value);

  /// Whether each statistic meets the elements that it came from. That is not a given where
  /// reductions drop their axes and reshapes put them back.
  bool is_aligned() const;

 private:
  Value* reduced(const Node* node);

  Extents axes_;
  bool drops_axes_ = false;
};

}  // namespace ingot

// Follows the axes of attention's heads through reshapes and transposes, however they are spelled.
#pragma once

#include "ir/graph.h"
#include "ir/ops/fused/head_view.h"

namespace ingot {

/// The order in which batch, heads, sequence and size vary in a tensor's elements. A reshape keeps
/// it. The methods that return false leave it unusable.
class AxisOrder {
 public:
  /// `heads` is [batch, heads, sequence, size].
  AxisOrder(HeadLayout layout, Dims heads);

  /// Reorders the axes as a Transpose of a tensor of this shape does. Fails if an axis of the
  /// shape is not certainly made of whole axes of ours.
  bool transpose(const Dims& shape, const Permutation& permutation);

  /// Goes from a tensor of this shape to one of `count` such parts along `axis`, of which ours has
  /// the given index.
  bool widen(const Dims& shape, std::size_t axis, std::int64_t index, std::int64_t count);

  /// The view that finds the heads in a tensor of this order and shape. For a layout with columns,
  /// they may be spread over all axes after the second.
  std::optional<HeadView> view(HeadLayout layout, const Dims& shape) const;

 private:
  struct Factor {
    Dim size;
    /// Absent for an axis of parts, of which only the one at `index` is ours.
    std::optional<HeadView::Axis> axis;
    std::int64_t index = 0;
  };
  using Factors = std::vector<Factor>;

  std::optional<std::vector<Factors>> grouped(const Dims& shape) const;
  std::optional<HeadView> columns_view(HeadLayout layout) const;
  void assign(const std::vector<Factors>& groups);

  Dims heads_;
  /// Slowest first, and without those of size one.
  Factors factors_;
};

}  // namespace ingot

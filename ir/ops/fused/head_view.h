// Where in a tensor the heads of attention's queries, keys, values or result lie.
#pragma once

#include "ir/operator.h"
#include "ir/ops/shape/strided_view.h"

namespace ingot {

enum class HeadLayout {
  Split,          ///< [batch, heads, sequence, size]
  Stacked,        ///< [batch * heads, sequence, size]
  Joined,         ///< [batch, sequence, columns]
  SequenceFirst,  ///< [sequence, batch, columns]
};

constexpr auto names_of(HeadLayout /*layout*/) {
  return std::to_array<std::string_view>({"split", "stacked", "joined", "sequence_first"});
}

/// Whether the heads lie side by side in the last axis.
constexpr bool has_columns(HeadLayout layout) {
  return layout == HeadLayout::Joined || layout == HeadLayout::SequenceFirst;
}

/// Reads a tensor as [batch, heads, sequence, size].
struct HeadView {
  enum Axis : std::size_t { kBatch, kHeads, kSequence, kSize };

  HeadLayout layout = HeadLayout::Split;
  /// Unused when split. A stack of 0 heads is taken as the heads of one batch item.
  std::int64_t heads = 0;
  /// Of the columns, head h takes `size`, from `offset + h * stride` on.
  std::int64_t size = 0;
  std::int64_t offset = 0;
  std::int64_t stride = 0;

  static void fields(auto& self, const std::string& prefix, auto& visit) {
    visit(prefix + "_layout", self.layout);
    if (self.layout != HeadLayout::Split) visit(prefix + "_heads", self.heads);
    if (!has_columns(self.layout)) return;
    visit(prefix + "_size", self.size);
    visit(prefix + "_offset", self.offset);
    visit(prefix + "_stride", self.stride);
  }

  /// Raises Invalid unless the view lies within a tensor of the shape `stored`.
  Dims dims(const Dims& stored) const;
  StridedView strided(const Extents& stored) const;
};

/// The shape of a tensor that holds just these heads.
Dims stored_dims(HeadLayout layout, const Dims& heads);

/// Reads such a tensor, which must not be empty.
StridedView dense_heads(HeadLayout layout, const Extents& heads);

}  // namespace ingot

// A Gather or Slice with constant parameters, in a form that can be applied to other values.
#pragma once

#include "passes/rewrite/patch.h"

namespace ingot {

/// Constant indices or a constant range along some axes. Applying it keeps the rank.
struct Selection {
  Extents axes;  ///< Counted from the end.
  std::optional<Extents> indices;
  Extents starts;
  Extents ends;
  Extents steps;

  bool operator==(const Selection&) const = default;

  /// Whether it gives the same on an axis of size one as on that axis broadcast.
  bool takes_an_edge() const;

  Value* apply(Value* value, const Node& origin, Patch& patch) const;

  /// Drops the axis from a selected value, if the original node did.
  Value* as_result_of(const Node& origin, Value* selected, Patch& patch) const;
};

/// Nothing for another node, and for a Gather that may take as many rows as there are.
std::optional<Selection> read_selection(const Node& node);

}  // namespace ingot

// What several rules of this stage need to know about values and nodes.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Nothing unless the value is a tensor of known rank.
std::optional<std::int64_t> known_rank(const Value* value);

/// The number that every element certainly is. Nothing for an empty constant.
std::optional<double> uniform_value(const Value* value);

/// Whether broadcasting with `other` certainly leaves the value's shape as it is.
bool broadcast_keeps_shape(const Value* value, const std::optional<Dims>& other);

/// Whether the node only gives input 0 another shape, as a Transpose of axes of size one does too.
bool keeps_element_order(const Node& node);

/// Whether transposing this shape moves no element.
bool keeps_element_order(const Dims& shape, Permutation permutation);

/// What a Slice says of one axis. The axis is not negative; the bounds are as written.
struct AxisSlice {
  std::int64_t axis;
  std::int64_t start;
  std::int64_t end;
  std::int64_t step;

  /// As in Slice's shape rule, no size reaches INT32_MAX, which exporters write for "to the end".
  bool is_open() const { return end >= INT32_MAX; }
};

/// Nothing unless the node is a Slice with constant parameters, on data of known rank.
std::optional<std::vector<AxisSlice>> constant_slices(const Node& node);

/// A Pad's pads for every axis, all beginnings first, if they are constant.
std::optional<Extents> constant_pads(const Node& pad);

}  // namespace ingot

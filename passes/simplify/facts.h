// What several rules of this stage need to know about values and nodes.
#pragma once

#include "ir/graph.h"
#include "ir/ops/convolution/window.h"

namespace ingot {

/// Nothing unless the value is a tensor of known rank.
std::optional<std::int64_t> known_rank(const Value* value);

/// The number that every element certainly is. Nothing for an empty constant.
std::optional<double> uniform_value(const Value* value);

/// Whether each reader of these weights may get a changed copy. Many copies would swell the file.
bool has_few_readers(const Value& weights);

/// Whether broadcasting with `other` certainly leaves the value's shape as it is.
bool broadcast_keeps_shape(const Value* value, const std::optional<Dims>& other);

/// Whether the node only gives input 0 another shape, as a Transpose of axes of size one does too.
bool keeps_element_order(const Node& node);

/// Whether transposing this shape moves no element.
bool keeps_element_order(const Dims& shape, Permutation permutation);

/// What a Slice says of one axis. The axis is not negative, and neither are the bounds of a forward
/// slice where the size is a number.
struct AxisSlice {
  std::int64_t axis;
  std::int64_t start;
  std::int64_t end;
  std::int64_t step;

  /// Whether a forward slice goes on to the end.
  bool is_open() const { return end == INT64_MAX; }
  bool takes_everything() const { return start == 0 && is_open() && step == 1; }
};

/// Nothing unless the node is a Slice with constant parameters, on data of known rank.
std::optional<std::vector<AxisSlice>> constant_slices(const Node& node);

bool may_pad(const Window& window);

/// A Pad's pads for every axis, all beginnings first, if they are constant.
std::optional<Extents> constant_pads(const Node& pad);

}  // namespace ingot

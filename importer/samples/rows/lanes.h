// The axes along which an operator works on each index by itself. Private to
// importer/samples/rows/.
#pragma once

#include "ir/graph.h"

namespace ingot::rows {

/// Axes of a node's tensors that have one lane run side by side: index i of an output follows from
/// index i of the inputs alone, in the same way for every i. An input's size of 1 is broadcast.
struct Lane {
  static constexpr std::int64_t kNone = -1;

  std::int64_t id = kNone;
  /// How many neighbours along this axis make one index of the lane.
  std::int64_t width = 1;
};

/// One for each axis of a tensor. Axes beyond its end have none.
using Lanes = std::vector<Lane>;

struct NodeLanes {
  /// By slot. An input that is not listed is read whole for every index.
  std::map<std::size_t, Lanes> inputs;
  /// Outputs beyond its end have no lanes.
  std::vector<Lanes> outputs;
  /// An input that matters only through the output's shape.
  std::optional<std::size_t> sizing_input;
  /// The output repeats input 0, or one number, as often as the sizing input says.
  bool repeats = false;
};

/// Lanes that count from the last axis, and so align as broadcasting does.
Lanes trailing(std::int64_t rank);

/// Gives the inputs from `first` on, and every output, trailing lanes. The outputs lose those of
/// the `mixed` axes of a tensor with this rank.
NodeLanes aligned(const Operands& in, const Types& out, std::size_t first, const Extents& mixed,
                  std::int64_t rank);

/// The axes [first, last).
Extents axis_range(std::int64_t first, std::int64_t last);

/// All inputs and outputs must have known ranks. These give nothing for an operator that they do
/// not know, and for one that they know to have no lanes.
std::optional<NodeLanes> lanes_of(const Operator& op, const Operands& in, const Types& out);
std::optional<NodeLanes> layer_lanes(const Operator& op, const Operands& in, const Types& out);

template <class... Ops>
bool is_one_of(const Operator& op) {
  return (op.is<Ops>() || ...);
}

/// The attribute that many operators have under this name.
inline std::int64_t integer_attribute(const Operator& op, const std::string& name) {
  return std::get<std::int64_t>(op.attributes().at(name));
}

}  // namespace ingot::rows

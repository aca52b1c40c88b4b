// Decides which values of one graph are stored as u8.
//
// A static layer's data always is. Between two such layers, so are the inputs of poolings and the
// operands of adds that no layer's epilogue takes. Anything else reads f32, which its producer then
// writes directly. So does a node whose result needs far finer steps than its input has, as behind
// a mask.
#pragma once

#include "passes/quantize/layers.h"

namespace ingot {

struct StoredValue {
  Value* value;
  /// The readers that get the u8 form. Others keep the f32 one.
  std::vector<Use> readers;
  /// The tensor whose range it takes: its own, or that of the stored value it selects from.
  std::string range_of;
  /// 1, or -1 for the last.
  std::int64_t channel_axis;
};

/// The step of a tensor, by its name. Nothing if it has no range.
using StepOf = std::function<std::optional<float>(const std::string&)>;

/// `layers` are the graph's static layers, whose data has a range.
std::vector<StoredValue> find_stored_values(const Graph& graph, const std::vector<Layer>& layers,
                                            const std::set<std::string>& excluded,
                                            const StepOf& step_of);

/// Whether the node only selects or averages elements of input 0.
bool passes_on_values(const Node& node);

}  // namespace ingot

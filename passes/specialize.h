// Fixes what the user knows about a model's inputs, so that more of the graph can fold.
#pragma once

#include <set>

#include "ir/graph.h"

namespace ingot {

struct Specialization {
  /// Whole shapes, by input name.
  std::map<std::string, Extents> shapes;
  /// Sizes, by the label that the model gives to dynamic dimensions.
  std::map<std::string, std::int64_t> dims;
  /// Inputs that become constants. A single number fills an input whose shape is fixed.
  std::map<std::string, Tensor> values;
  /// Inputs that keep their initializer as a default. All other such inputs become constants.
  std::set<std::string> kept_inputs;
};

/// Returns the inputs that became constants, with their values. Raises Invalid for a name that
/// matches nothing, and for a size or value that the model does not allow.
std::map<std::string, Tensor> specialize(Graph& graph, const Specialization& specialization,
                                         const Notes& notes = {});

}  // namespace ingot

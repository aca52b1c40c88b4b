#include "ir/dim_labels.h"

namespace ingot {

std::string input_label(const Graph& graph, const Dim& dim) {
  for (const GraphInput& input : graph.inputs()) {
    for (std::size_t axis = 0; axis < input.dim_labels.size(); ++axis) {
      if (input_symbol(input.name, axis) == dim) return input.dim_labels[axis];
    }
  }
  return {};
}

std::string labelled_type(Type type, const Graph& graph) {
  std::map<std::string, Dim> labels;
  for (const GraphInput& input : graph.inputs()) {
    for (std::size_t axis = 0; axis < input.dim_labels.size(); ++axis) {
      const std::string& label = input.dim_labels[axis];
      labels[*input_symbol(input.name, axis).symbol_name()] =
          label.empty() ? Dim() : Dim::symbol(label);
    }
  }
  if (type.shape) {
    for (Dim& dim : *type.shape) {
      dim = dim.substitute(labels);
      // A long expression would tell the reader less than the shape of the run beside it.
      if (!dim.is_number() && !dim.symbol_name()) dim = Dim();
    }
  }
  return to_string(type);
}

}  // namespace ingot

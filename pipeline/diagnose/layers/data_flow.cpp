#include "pipeline/diagnose/layers/data_flow.h"

#include "ir/ops/control/if.h"

namespace ingot {
namespace {

/// An If gets its results from its branches, which read its other inputs.
std::vector<const Value*> values_behind(const Node& node) {
  if (!node.op().is<If>()) return {node.inputs().begin(), node.inputs().end()};
  std::vector<const Value*> values{node.input(0)};
  for (const Graph& branch : node.bodies) {
    for (const GraphOutput& output : branch.outputs()) values.push_back(output.value);
  }
  return values;
}

}  // namespace

DataFlow::DataFlow(const Graph& graph) {
  for (const GraphInput& input : graph.inputs()) {
    // Older exporters list every weight as an input.
    if (!input.default_value) data_.insert(input.value);
  }
  add_nodes(graph);
}

void DataFlow::add_nodes(const Graph& graph) {
  const auto is_data = [&](const Value* value) { return carries_data(source(value)); };
  for (const Node& node : graph.nodes()) {
    if (node.op().is<If>()) {
      for (const Graph& branch : node.bodies) {
        for (std::size_t i = 0; i < branch.inputs().size(); ++i) {
          sources_[branch.inputs()[i].value] = source(node.input(i + 1));
        }
        add_nodes(branch);
      }
    }
    positions_[&node] = nodes_.size();
    nodes_.push_back(&node);
    if (!node.op().has(Trait::ReadsShapeOnly) &&
        std::ranges::any_of(values_behind(node), is_data)) {
      for (const Value* output : node.outputs()) data_.insert(output);
    }
  }
}

const Value* DataFlow::source(const Value* value) const {
  const auto found = sources_.find(value);
  return found != sources_.end() ? found->second : value;
}

Stretch DataFlow::stretch(const std::vector<const Value*>& results,
                          const ValueSet& boundary) const {
  Stretch stretch;
  std::unordered_set<const Node*> seen;
  const auto reach = [&](const Value* value) {
    const Node* node = value->producer();
    if (node != nullptr && seen.insert(node).second) stretch.nodes.push_back(node);
  };
  std::ranges::for_each(results, reach);
  for (std::size_t next = 0; next < stretch.nodes.size(); ++next) {
    for (const Value* read : values_behind(*stretch.nodes[next])) {
      const Value* value = source(read);
      if (boundary.contains(value)) {
        stretch.inputs.insert(value);
      } else if (carries_data(value)) {
        reach(value);
      }
    }
  }
  std::ranges::sort(stretch.nodes, {}, [&](const Node* node) { return position(*node); });
  return stretch;
}

}  // namespace ingot

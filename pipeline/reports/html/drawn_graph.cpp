#include "pipeline/reports/html/drawn_graph.h"

#include "ir/precision.h"

namespace ingot {
namespace {

std::string body_label(const Node& node, std::size_t body) {
  const bool has_branches = node.bodies.size() == 2;
  return formatted("{} of {}", has_branches ? (body == 0 ? "then" : "else") : "body", node.name());
}

/// Names that are the same in both graphs where a user's node is not: a port's, or a result's.
std::vector<std::string> result_keys(const DrawnNode& drawn) {
  if (drawn.node == nullptr) return {formatted("{} {}", drawn.op, drawn.name)};
  std::vector<std::string> keys;
  for (const Value* output : drawn.node->outputs()) {
    if (!output->origin.tensor.empty()) keys.push_back("tensor " + output->origin.tensor);
  }
  return keys;
}

std::size_t constant_bytes(const Node& node) {
  std::size_t bytes = 0;
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input->constant() != nullptr) bytes += input->constant()->byte_size();
  }
  return bytes;
}

}  // namespace

std::string brief_type(Type type) {
  if (type.shape) {
    std::ranges::replace_if(*type.shape, [](const Dim& dim) { return !dim.is_number(); }, Dim());
  }
  type.contents.reset();
  return to_string(type);
}

DrawnGraph::DrawnGraph(const Graph& graph) {
  add_scope(graph, {"main graph"});
  for (const auto& [node, precision] : node_precisions(graph)) of(*node).precision = precision;
}

void DrawnGraph::add_scope(const Graph& graph, const DrawnScope& scope) {
  const std::size_t number = scopes.size();
  scopes.push_back(scope);
  std::map<const Value*, std::size_t> writers;
  const auto add_reading = [&](DrawnNode drawn, const std::vector<Value*>& inputs) {
    drawn.scope = number;
    for (const Value* input : inputs) {
      if (writers.contains(input)) {
        drawn.sources.insert(writers.at(input));
      } else if (input != nullptr) {
        drawn.constants.push_back(brief_type(input->type));
      }
    }
    nodes.push_back(std::move(drawn));
    return nodes.size() - 1;
  };

  for (const GraphInput& input : graph.inputs()) {
    // Old exporters list every weight as an input.
    if (input.default_value) continue;
    writers[input.value] = add_reading(
        {.name = input.name, .op = "input", .results = {brief_type(input.value->type)}}, {});
  }
  for (const Node& node : graph.nodes()) {
    const std::size_t place = places_[&node] = add_reading({.node = &node,
                                                            .name = node.name(),
                                                            .op = std::string(node.op().name()),
                                                            .weights = quantized_weights(node)},
                                                           node.inputs());
    for (const Value* output : node.outputs()) {
      writers[output] = place;
      nodes[place].results.push_back(brief_type(output->type));
    }
    for (const std::string& origin : node.origins) by_origin_.emplace(origin, place);
    for (std::size_t body = 0; body < node.bodies.size(); ++body) {
      add_scope(node.bodies[body], {body_label(node, body), place});
    }
  }
  for (const GraphOutput& output : graph.outputs()) {
    add_reading({.name = output.name, .op = "output", .results = {brief_type(output.value->type)}},
                {output.value});
  }
}

std::optional<std::size_t> DrawnGraph::find(const std::string& name) const {
  const auto weight = [&](const auto& entry) {
    const DrawnNode& drawn = nodes[entry.second];
    return std::pair(drawn.weights.has_value(), constant_bytes(*drawn.node));
  };
  const auto [first, last] = by_origin_.equal_range(name);
  if (first == last) return std::nullopt;
  return std::ranges::max_element(first, last, {}, weight)->second;
}

void link_twins(DrawnGraph& original, DrawnGraph& model) {
  std::multimap<std::string, std::size_t> by_result;
  for (std::size_t place = 0; place < original.nodes.size(); ++place) {
    for (const std::string& key : result_keys(original.nodes[place])) by_result.emplace(key, place);
  }
  for (std::size_t place = 0; place < model.nodes.size(); ++place) {
    DrawnNode& drawn = model.nodes[place];
    const auto link = [&](const auto& table, const std::vector<std::string>& keys) {
      for (const std::string& key : keys) {
        for (auto [twin, end] = table.equal_range(key); twin != end; ++twin) {
          drawn.twins.insert(twin->second);
          original.nodes[twin->second].twins.insert(place);
        }
      }
    };
    if (drawn.node != nullptr) link(original.by_origin_, drawn.node->origins);
    if (drawn.twins.empty()) link(by_result, result_keys(drawn));
  }
}

}  // namespace ingot

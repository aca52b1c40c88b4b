// The border between a graph and its subgraphs: what crosses it, and whether it is needed at all.
#include <unordered_set>

#include "ir/ops/control/bodies.h"
#include "ir/ops/control/if.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// The number of trailing inputs that the node hands on to its bodies.
std::size_t count_captures(const Node& node) {
  const std::int64_t own =
      AttributeReader(node.op().attributes()).take<std::int64_t>("own_inputs").value_or(1);
  return node.inputs().size() - own;
}

/// Copies constant captures into the bodies, and drops those that are unread or listed twice.
bool trim_captures(Graph& graph, Node& node) {
  std::vector<Value*> inputs = node.inputs();
  const std::size_t count = count_captures(node);
  // Each kept capture's value in every body. Going backwards leaves the earlier indices valid.
  std::map<const Value*, std::vector<Value*>> kept;
  for (std::size_t left = count; left > 0; --left) {
    const auto slot = inputs.end() - static_cast<std::ptrdiff_t>(kept.size() + 1);
    const auto index_in = [&](const Graph& body) { return body.inputs().size() - kept.size() - 1; };
    std::vector<Value*> inner;
    for (Graph& body : node.bodies) {
      Value* value = inner.emplace_back(body.inputs()[index_in(body)].value);
      if (const auto twin = kept.find(*slot); twin != kept.end()) {
        body.replace_uses(value, twin->second[inner.size() - 1]);
      } else if ((*slot)->constant() != nullptr && value->is_read()) {
        body.replace_uses(value, body.add_constant(*(*slot)->constant(), (*slot)->origin.tensor));
      }
    }
    if (std::ranges::any_of(inner, &Value::is_read)) {
      kept[*slot] = inner;
      continue;
    }
    for (Graph& body : node.bodies) body.remove_input(index_in(body));
    inputs.erase(slot);
  }
  if (kept.size() == count) return false;
  const Node& fresh = graph.add_node(
      {node.op(), inputs, node.output_count(), node.origins, std::move(node.bodies)}, &node);
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    fresh.output(i)->origin = node.output(i)->origin;
    graph.replace_uses(node.output(i), fresh.output(i));
  }
  graph.erase_if_unread(node.output());
  return true;
}

void trim_all_captures(Graph& graph, PassRecord& record) {
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    Node& node = *next++;
    if (!node.bodies.empty() && trim_captures(graph, node)) ++record.changes;
  }
}

class Inliner {
 public:
  explicit Inliner(Graph& graph) : graph_(graph) {
    for (const GraphInput& input : graph.inputs()) names_.insert(input.name);
    for (const Node& node : graph.nodes()) {
      for (const Value* output : node.outputs()) names_.insert(output->origin.tensor);
    }
  }

  /// Leaves the If unread. Raises an error, having only added unread nodes, if the branch cannot
  /// run.
  void replace(const Node& node, const Graph& branch) {
    std::vector<Value*> twins(branch.value_id_limit());
    for (std::size_t i = 0; i < branch.inputs().size(); ++i) {
      twins[branch.inputs()[i].value->id()] = node.input(i + 1);
    }
    for (const Value* constant : branch.constants()) {
      twins[constant->id()] = graph_.add_constant(*constant->constant(), constant->origin.tensor);
    }
    for (const Node& inner : branch.nodes()) {
      NodeSpec spec = inner.spec();
      for (Value*& input : spec.inputs) input = input != nullptr ? twins[input->id()] : nullptr;
      const Node& twin = graph_.add_node(std::move(spec), &node);
      for (std::size_t i = 0; i < inner.output_count(); ++i) {
        twins[inner.output(i)->id()] = twin.output(i);
        twin.output(i)->origin = distinct(inner.output(i)->origin);
      }
    }
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      const Value* result = branch.outputs()[i].value;
      if (result->producer() != nullptr) twins[result->id()]->origin = node.output(i)->origin;
      graph_.replace_uses(node.output(i), twins[result->id()]);
    }
  }

 private:
  /// The branches of different Ifs may use the same names.
  ValueOrigin distinct(ValueOrigin origin) {
    if (!origin.tensor.empty() && !names_.insert(origin.tensor).second) {
      origin.tensor += formatted("/{}", graph_.value_id_limit());
    }
    return origin;
  }

  Graph& graph_;
  std::unordered_set<std::string> names_;
};

void inline_known_branches(Graph& graph, PassRecord& record) {
  std::optional<Inliner> inliner;
  for (const Node& node : graph.nodes()) {
    if (!node.op().is<If>()) continue;
    const std::optional<bool> condition = known_condition(node.operands().tracked(0));
    if (!condition) continue;
    if (!inliner) inliner.emplace(graph);
    try {
      inliner->replace(node, node.bodies[*condition ? If::kThen : If::kElse]);
      ++record.changes;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Internal) throw;
      record.declined.insert(formatted("{}: its branch cannot run: {}", node, error.what()));
    }
  }
  if (inliner) erase_unread_nodes(graph);
}

}  // namespace

Pass inline_branches() {
  return {"inline-if", "Replaces an If whose condition is known by the branch that runs.",
          inline_known_branches};
}

Pass simplify_captures() {
  return {"subgraph-inputs",
          "Moves constants into the subgraphs that read them, and drops what those do not read.",
          trim_all_captures};
}

}  // namespace ingot

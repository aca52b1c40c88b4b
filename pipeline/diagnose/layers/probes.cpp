#include "pipeline/diagnose/layers/probes.h"

namespace ingot {
namespace {

struct Probe {
  static constexpr std::string_view kName = "Probe";
  static constexpr Signature kSignature{.traits = Trait::Opaque | Trait::AnyRank | Trait::Internal};

  ProbeHandler handler;
  std::size_t index = 0;

  static Types infer(const Operands& in) { return {in.like(0)}; }

  void evaluate(Inputs in, Outputs out) const {
    out[0].copy_from(in[0]);
    handler(index, out[0]);
  }
};

void add_probe(Graph& graph, Value* value, const Probe& probe) {
  const std::set<Use> readers = value->uses();
  const auto next = std::next(Graph::position_of(*value->producer()));
  Value* probed =
      graph.add_node({probe, {value}}, next != graph.nodes().end() ? &*next : nullptr).output();
  for (const Use& use : readers) graph.set_input(*use.node, use.slot, probed);
  if (graph.role() == Graph::Role::Main) return;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    if (graph.outputs()[i].value == value) graph.set_output(i, probed);
  }
}

void add_probes(Graph& copy, const Graph& graph, const std::map<const Value*, Probe>& probes) {
  auto position = copy.nodes().begin();
  for (const Node& node : graph.nodes()) {
    Node& copied = *position++;
    for (std::size_t i = 0; i < node.bodies.size(); ++i)
      add_probes(copied.bodies[i], node.bodies[i], probes);
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      const auto probe = probes.find(node.output(i));
      if (probe != probes.end()) add_probe(copy, copied.output(i), probe->second);
    }
  }
}

}  // namespace

Graph with_probes(const Graph& graph, const std::vector<const Value*>& values,
                  const ProbeHandler& handler) {
  std::map<const Value*, Probe> probes;
  for (std::size_t i = 0; i < values.size(); ++i) probes.emplace(values[i], Probe{handler, i});
  Graph copy = graph.clone();
  // A run on it would pass the probes by.
  copy.fallback.reset();
  add_probes(copy, graph, probes);
  return copy;
}

std::map<const Node*, const Node*> copied_from(const Graph& copy, const Graph& graph) {
  std::vector<const Node*> nodes;
  for_each_node(graph, [&](const Node& node) { nodes.push_back(&node); });
  std::map<const Node*, const Node*> sources;
  auto next = nodes.begin();
  for_each_node(copy, [&](const Node& node) { sources[&node] = *next++; });
  return sources;
}

}  // namespace ingot

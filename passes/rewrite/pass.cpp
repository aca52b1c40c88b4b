#include "passes/rewrite/pass.h"

#include "ir/inference.h"
#include "ir/validate.h"

namespace ingot {
namespace {

/// Rules that move a node one step per sweep stop here. The graph is valid after any sweep.
constexpr int kMaxSweeps = 64;

/// A body may hold nodes whose shapes do not fit. Rules need not expect them.
bool is_well_formed(const Node* node) {
  try {
    infer_node(*node, operands_of(node->inputs()));
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool try_rule(const Rule& rule, Node& node, Graph& graph, PassRecord& record) {
  return rule.pattern.find(node, [&](const Match& match) {
    if (graph.role() == Graph::Role::Body && !std::ranges::all_of(match.nodes(), is_well_formed)) {
      return false;
    }
    Patch patch(graph, match);
    const Rewrite rewrite = rule.rewrite(match, patch);
    const std::optional<std::string> objection =
        rewrite.replacement != nullptr ? patch.commit(rewrite.replacement) : rewrite.reason;
    if (objection && !objection->empty())
      record.declined.insert(formatted("{}: {}", node, *objection));
    return !objection;
  });
}

void run_everywhere(const Pass& pass, Graph& graph, PassRecord& record) {
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) run_everywhere(pass, body, record);
  }
  pass.run(graph, record);
}

}  // namespace

void apply_rules(const std::vector<Rule>& rules, Graph& graph, PassRecord& record) {
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    const std::size_t before = record.changes;
    // A rewrite touches only its root and what stands before it.
    for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
      Node& node = *next++;
      if (std::ranges::none_of(node.outputs(), &Value::is_read)) continue;
      const auto applies = [&](const Rule& rule) { return try_rule(rule, node, graph, record); };
      if (std::ranges::any_of(rules, applies)) ++record.changes;
    }
    if (record.changes == before) return;
  }
}

std::size_t run_passes(const std::vector<Pass>& passes, Graph& graph, const PassOptions& options,
                       PassLog& log) {
  std::size_t changes = 0;
  for (const Pass& pass : passes) {
    if (options.disabled.contains(pass.name)) continue;
    auto record = std::ranges::find(log, pass.name, &PassRecord::name);
    if (record == log.end()) record = log.insert(record, {std::string(pass.name)});
    const std::size_t before = record->changes;
    with_context([&] { return formatted("pass {}", pass.name); },
                 [&] {
                   run_everywhere(pass, graph, *record);
                   if (record->changes == before) return;
                   validate(graph);
                   refresh_types(graph);
                 });
    changes += record->changes - before;
  }
  return changes;
}

}  // namespace ingot

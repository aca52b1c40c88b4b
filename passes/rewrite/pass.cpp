#include "passes/rewrite/pass.h"

#include "ir/inference.h"
#include "ir/validate.h"
#include "ir/well_formed.h"

namespace ingot {
namespace {

/// Rules that move a node one step per sweep stop here. The graph is valid after any sweep.
constexpr int kMaxSweeps = 64;

bool try_rule(const Rule& rule, Node& node, Graph& graph, PassRecord& record) {
  return rule.pattern.find(node, [&](const Match& match) {
    // Rules need not expect nodes whose shapes do not fit.
    const auto fits = [](const Node* matched) { return is_well_formed(*matched); };
    if (graph.role() == Graph::Role::Body && !std::ranges::all_of(match.nodes(), fits)) {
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

void run_in_bodies(const Pass& pass, Graph& graph, PassRecord& record) {
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) {
      run_in_bodies(pass, body, record);
      pass.run(body, record);
    }
  }
}

class PassRunner {
 public:
  PassRunner(Graph& graph, const PassOptions& options, PassLog& log)
      : graph_(graph),
        options_(options),
        log_(log),
        has_bodies_(std::ranges::any_of(graph.nodes(),
                                        [](const Node& node) { return !node.bodies.empty(); })) {}

  /// Returns the number of changes.
  std::size_t run(const Pass& pass) {
    if (options_.disabled.contains(pass.name)) return 0;
    auto record = std::ranges::find(log_, pass.name, &PassRecord::name);
    if (record == log_.end()) record = log_.insert(record, {std::string(pass.name)});
    const std::size_t before = record->changes;
    with_context([&] { return formatted("pass {}", pass.name); },
                 [&] {
                   run_everywhere(options_.wrapper ? options_.wrapper(pass) : pass, *record);
                   if (record->changes == before) return;
                   validate(graph_);
                   refresh_types(graph_);
                   if (options_.observer) options_.observer(pass.name, graph_);
                 });
    return record->changes - before;
  }

 private:
  void run_everywhere(const Pass& pass, PassRecord& record) {
    if (has_bodies_) run_in_bodies(pass, graph_, record);
    pass.run(graph_, record);
  }

  Graph& graph_;
  const PassOptions& options_;
  PassLog& log_;
  bool has_bodies_;  ///< Saves each pass a walk. No pass gives a graph its first subgraph.
};

bool is_read(const Node& node) {
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    if (node.output(i)->is_read()) return true;
  }
  return false;
}

}  // namespace

void apply_rules(const std::vector<Rule>& rules, Graph& graph, PassRecord& record) {
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    const std::size_t before = record.changes;
    // A rewrite touches only its root and what stands before it.
    for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
      Node& node = *next++;
      if (!is_read(node)) continue;
      const auto applies = [&](const Rule& rule) { return try_rule(rule, node, graph, record); };
      if (std::ranges::any_of(rules, applies)) ++record.changes;
    }
    if (record.changes == before) return;
  }
}

std::size_t run_passes(const std::vector<Pass>& passes, Graph& graph, const PassOptions& options,
                       PassLog& log) {
  PassRunner runner(graph, options, log);
  std::size_t changes = 0;
  for (const Pass& pass : passes) changes += runner.run(pass);
  return changes;
}

void run_until_settled(const std::vector<Pass>& passes, int rounds, Graph& graph,
                       const PassOptions& options, PassLog& log) {
  PassRunner runner(graph, options, log);
  std::size_t quiet = 0;
  for (std::size_t i = 0; i < rounds * passes.size() && quiet < passes.size(); ++i) {
    quiet = runner.run(passes[i % passes.size()]) == 0 ? quiet + 1 : 0;
  }
}

}  // namespace ingot

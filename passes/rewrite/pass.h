// Passes, and the driver that turns rules into one.
//
// A rule is a struct with captures as members, and
//
//   Pattern pattern() const;
//   Rewrite rewrite(const Match&, Patch&) const;
//
// It only describes the replacement. The driver refuses it if anything else needs an inner value,
// redirects readers, carries origins over and removes what is dead.
#pragma once

#include "passes/rewrite/patch.h"
#include "passes/stages.h"

namespace ingot {

struct Pass {
  std::string_view name;
  std::string_view summary;
  /// Works on one graph, not on its subgraphs, and counts its changes in the record.
  std::function<void(Graph&, PassRecord&)> run;
};

struct Rule {
  Pattern pattern;
  std::function<Rewrite(const Match&, Patch&)> rewrite;
};

/// Sweeps the graph until no rule applies. At each node, the first rule that applies wins.
void apply_rules(const std::vector<Rule>& rules, Graph& graph, PassRecord& record);

/// The arguments initialize the rule's base or first members.
template <class T, class... Arguments>
Rule make_rule(const Arguments&... arguments) {
  const auto rule = std::make_shared<const T>(arguments...);
  return {rule->pattern(),
          [rule](const Match& match, Patch& patch) { return rule->rewrite(match, patch); }};
}

template <class... Rules>
Pass rewrite_pass(std::string_view name, std::string_view summary) {
  return {name, summary,
          [rules = std::vector<Rule>{make_rule<Rules>()...}](Graph& graph, PassRecord& record) {
            apply_rules(rules, graph, record);
          }};
}

/// Runs each pass that is not disabled on the graph and its subgraphs, and validates the graph
/// after it. Adds to `log`, and returns the number of changes.
std::size_t run_passes(const std::vector<Pass>& passes, Graph& graph, const PassOptions& options,
                       PassLog& log);

/// Runs the passes in turn, until each has had the graph as it is and left it so, or the rounds are
/// used up.
void run_until_settled(const std::vector<Pass>& passes, int rounds, Graph& graph,
                       const PassOptions& options, PassLog& log);

}  // namespace ingot

// The routes that a graph can take through Ingot, none of which may change its results.
#pragma once

#include "passes/stages.h"
#include "tests/random_graphs/generator.h"

namespace ingot::test {

struct Tally {
  /// The passes that changed the graph.
  std::set<std::string> fired;
};

/// Takes the graph along every route. If a result differs, gives a report with both graphs and the
/// first pass that makes the difference.
std::optional<std::string> find_fault(const RandomGraph& original, Tally& tally);

}  // namespace ingot::test

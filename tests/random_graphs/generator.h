// Small random graphs, rich in the patterns that passes look for and in near misses of them.
#pragma once

#include "tests/random_graphs/builder.h"
#include "tests/random_graphs/sensitivity.h"

namespace ingot::test {

struct Run {
  std::vector<Datum> inputs;
  Expectation expected;
};

struct RandomGraph {
  Graph graph;
  /// Dynamic dimensions mostly differ between these.
  std::vector<Run> runs;
  std::vector<std::string> motifs;
};

/// The same for the same seed, sources and compiler.
RandomGraph random_graph(std::uint64_t seed);

}  // namespace ingot::test

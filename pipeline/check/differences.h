// Tells a real difference from one that rounding explains.
#pragma once

#include "compare/judge.h"
#include "pipeline/check/noise.h"

namespace ingot {

/// An output that misses the fp32 standard on one sample.
struct Difference {
  std::size_t output;
  /// With the output's name.
  std::string words;
  /// The original moves as far when its own rounding is disturbed.
  bool is_rounding = false;
};

/// Keeps a reference to the graph, which is the original.
class DifferenceFinder {
 public:
  DifferenceFinder(const Graph& graph, int threads,
                   const std::map<std::string, OutputKind>& kinds = {});

  /// `expected` is what the graph gave for `feed`.
  std::vector<Difference> find(const Feed& feed, std::span<const Datum> expected,
                               std::span<const Datum> candidate);

 private:
  const Graph& graph_;
  int threads_;
  Judge judge_;
  /// Made when the first difference calls for it.
  std::optional<NoisyRunner> noisy_;
};

}  // namespace ingot

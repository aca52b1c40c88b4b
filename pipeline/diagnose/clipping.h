// Finds the tensors whose values pass the range that calibration gave them.
#pragma once

#include "pipeline/diagnose/layers/layer_errors.h"

namespace ingot {

struct Clipping {
  std::string tensor;
  /// The share of its values that lie outside its range.
  double share = 0;
};

/// Those of which clipping takes a felt part, most clipped first, from a few of the samples.
std::vector<Clipping> find_clipping(const Model& original, const Model& candidate,
                                    const SampleSeries& samples, const StateLinks& state,
                                    const JobContext& context);

/// A line for each of the worst few.
std::vector<std::string> in_words(const std::vector<Clipping>& clipped);

}  // namespace ingot

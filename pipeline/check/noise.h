// Shows how far rounding alone can move a model's outputs.
#pragma once

#include "runtime/session.h"

namespace ingot {

/// Runs a model with its inputs and every rounded result disturbed by a little more than rounding
/// does, and with a few quantized values off by a step. That decides ties and values at a threshold
/// either way, and is amplified by an ill-conditioned model just as rounding is.
class NoisyRunner {
 public:
  NoisyRunner(Graph graph, int threads, KernelChoice kernels = KernelChoice::LibraryOnly);

  /// Trials 2n and 2n + 1 have opposite noise, so one of them crosses any threshold within reach.
  /// Gives nothing if the noise makes the run fail.
  std::optional<std::vector<Datum>> run(const Feed& feed, unsigned trial);

 private:
  std::shared_ptr<unsigned> trial_;
  Session session_;
};

}  // namespace ingot

// Traces a difference on one sample to a rewrite, a kernel, or a model that Ingot did not make.
#pragma once

#include "importer/samples/sample_source.h"
#include "pipeline/diagnose/blame/reproducer.h"

namespace ingot {

struct Mismatch {
  /// With no pass applied, but with its inputs fixed and frozen as the candidate's are.
  const Model& original;
  const Model& candidate;
  /// How the candidate was made, if Ingot made it.
  Route route;
  /// With its state, if it has any.
  Sample sample;
  /// If the sample alone passes this, as a step of a stream may, a bound that it misses is used.
  ReproducerCheck check;
  /// Where to write the reproducer. None is written if this is empty.
  std::filesystem::path folder;
};

/// The candidate runs on the context's kernels. Holds every tensor of one run at a time.
Blame find_culprit(const Mismatch& mismatch, const JobContext& context);

}  // namespace ingot

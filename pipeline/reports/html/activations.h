// Runs a model to see the shapes of its values, and the histograms of those that are quantized.
#pragma once

#include "passes/quantize/statistics/profile.h"
#include "pipeline/data/runner.h"
#include "pipeline/job.h"
#include "pipeline/reports/html/drawn_graph.h"
#include "pipeline/reports/html/stored_tensors.h"

namespace ingot {

/// Where a histogram's values come from, best first.
enum class ValueSource {
  Calibration,
  Original,
  /// The same without the factors for its channels, which the model does not state.
  OriginalUnscaled,
  /// The original has no such tensor. The model's own codes cannot show what was clipped.
  Codes,
};

struct ActivationHistogram {
  StoredTensor tensor;
  ValueSource source = ValueSource::Calibration;
  /// Absent until some value was seen.
  std::optional<TensorStatistics> statistics;
};

/// Both fill the histograms that are still empty, as far as they can, and give the drawing the
/// shapes of the first sample.
void watch_original(Runner& original, std::span<const Sample> samples, DrawnGraph& drawing,
                    std::vector<ActivationHistogram>& histograms, const JobContext& context);
void watch_model(Runner& model, std::span<const Sample> samples, DrawnGraph& drawing,
                 std::vector<ActivationHistogram>& histograms, const JobContext& context);

}  // namespace ingot

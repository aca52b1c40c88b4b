// Min/max calibration. Samples stream through, so memory does not grow with their number.
#pragma once

#include "passes/quantize/profile.h"
#include "pipeline/data/dataset.h"
#include "pipeline/job.h"

namespace ingot {

struct Calibration {
  /// Infinities and masks set no range, and a tensor that no sample reached has none.
  Profile profile;
  std::int64_t samples = 0;
};

/// Finds the range of each tensor that quantizing the simplified model needs. Raises Invalid for
/// NaN in the data.
Calibration calibrate(Model simplified, const Dataset& data, const StateLinks& state,
                      const JobContext& context);

}  // namespace ingot

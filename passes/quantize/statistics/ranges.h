// From a tensor's statistics to the range that its 256 steps cover.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "passes/quantize/options.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// Without headroom, it lies within the range that was seen. That range itself is the answer if it
/// is fixed, or if there is no histogram.
Interval choose_range(const TensorStatistics& statistics, const RangeRule& rule);

/// Zero is always one of the steps, so that padding is exact.
Quantization quantization_for(const Interval& range, bool symmetric);

}  // namespace ingot

// The vector loops between real values, codes and integer sums. They round exactly as the reference
// kernels do, and refuse NaN as those do.
#pragma once

#include "runtime/product/exact/codes.h"

namespace ingot {

/// The scale and zero point of a run of elements: one pair for all, or one pair for each.
struct RunScaling {
  const float* scales;
  Codes zero_points;
  bool per_element;
};

void quantize_run(const float* reals, std::int64_t count, RunScaling scaling, CodeRange range,
                  std::byte* codes);
void dequantize_run(Codes codes, std::int64_t count, RunScaling scaling, float* reals);

struct RealRange {
  float least = 0;
  float greatest = 0;
};

/// The range of the values and zero.
RealRange range_with_zero(const float* reals, std::int64_t count);

/// codes[i] = round((sums[i] + biases[i]) * factors[i]) + zero_point, within the range.
void requantize_sums(const std::int32_t* sums, std::int64_t count, const std::int32_t* biases,
                     const float* factors, int zero_point, CodeRange range, std::byte* codes);

}  // namespace ingot

#include "ir/ops/fused/block_rounding.h"

#include <cmath>

namespace ingot {

void BlockRounding::round(std::span<const float> values, std::span<float> rounded) {
  // Adding and subtracting this rounds to even, in a loop that the compiler can vectorize.
  constexpr float kWhole = 0x1.8p23F;
  for (std::size_t first = 0; first < values.size(); first += kBlock) {
    const std::span block = values.subspan(first, kBlock);
    float peak = 0;
    bool is_finite = true;
    for (const float value : block) {
      peak = std::max(peak, std::abs(value));
      is_finite = is_finite && std::isfinite(value);
    }
    const float factor = peak < kLeastPeak ? 0 : kLargestCode / peak;
    const float step = is_finite ? peak / kLargestCode : NAN;
    std::ranges::transform(block, &rounded[first], [&](float value) {
      return (((value * factor) + kWhole) - kWhole) * step;
    });
  }
}

Types BlockRounding::infer(const Operands& in) {
  if (in.ranked(0)) {
    require(in.rank(0) > 0, "the data cannot be a scalar");
    const Dim& depth = in.dims(0).back();
    require(!depth.is_number() || depth.number() % kBlock == 0,
            "the last axis has the size {}, which is no multiple of {}", depth, kBlock);
  }
  return {in.like(0)};
}

}  // namespace ingot

#include "pipeline/diagnose/layers/error_power.h"

#include <cmath>

#include "compare/fidelity.h"
#include "ir/convert.h"

namespace ingot {

void ErrorPower::add(const Tensor& reference, const Tensor& found) {
  is_empty_ = false;
  if (reference.shape() != found.shape()) {
    has_other_shape_ = true;
    return;
  }
  const Tensor left = convert(reference, ElementType::F32);
  const Tensor right = convert(found, ElementType::F32);
  const std::span<const float> wanted = left.values<float>();
  const std::span<const float> given = right.values<float>();
  double signal = 0;
  double error = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const double x = wanted[i];
    const double y = given[i];
    if (std::abs(x) < kMaskMagnitude) {
      signal += x * x;
      error += (x - y) * (x - y);
      continue;
    }
    // A mask would drown the signal, so it only has to be a mask on both sides.
    const bool is_alike = std::isnan(x) || std::copysign(1.0, x) * y >= kMaskMagnitude;
    if (!is_alike) error = HUGE_VAL;
  }
  signal_ += signal;
  error_ += error;
}

double ErrorPower::sqnr_db() const {
  if (has_other_shape_ || !std::isfinite(error_)) return -kExactSqnr;
  if (error_ == 0) return kExactSqnr;
  return std::clamp(10 * std::log10(signal_ / error_), -kExactSqnr, kExactSqnr);
}

}  // namespace ingot

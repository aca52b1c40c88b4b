// How a mask is told from a measurement.
#pragma once

namespace ingot {

/// Magnitudes from here on are masks, such as -3.4e38, and no measure of a tensor's scale.
inline constexpr float kMaskMagnitude = 1e30F;

}  // namespace ingot

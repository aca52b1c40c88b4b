// A ConvTranspose as ordinary convolutions.
//
// Outputs that lie a whole number of strides apart form a phase. They all meet the same taps, so a
// phase is a convolution of the input with those taps alone, at a stride of one.
#pragma once

#include "ir/ops/convolution/window.h"

namespace ingot {

/// Where a phase lies in a convolution's result and in the output. Lists are by spatial axis.
struct Phase {
  Extents first_result;
  Extents first_output;
  Extents counts;
};

/// One convolution. Its maps are those of its first phase, then those of the next, and so on.
struct PhaseConvolution {
  Window window;
  std::vector<Phase> phases;
  /// For each phase and each tap of `window`, the original kernel's tap, or -1 for a zero.
  Extents taps;
};

enum class PhaseSharing {
  Never,
  /// Where their windows coincide.
  WithoutZeros,
  /// Also where zeros have to fill up the smaller windows.
  WithZeros
};

/// For `ConvTranspose::geometry`. Each output is in exactly one phase.
std::vector<PhaseConvolution> split_into_phases(const Geometry& geometry, PhaseSharing sharing);

}  // namespace ingot

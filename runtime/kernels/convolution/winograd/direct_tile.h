// A tile by the direct method, for the patches that `transform_patch` finds unfit.
#pragma once

#include "runtime/kernels/convolution/winograd/transforms.h"

namespace ingot::winograd {

struct DirectTile {
  /// [maps, channels, 3, 3], from the first map to compute on.
  const float* weights;
  const float* bias;
  std::int64_t maps;
  gemm::Place place;
  std::int64_t image_width;
};

/// Finishes and writes, as `transform_tile` does.
void convolve_directly(const Patch& patch, const DirectTile& tile, const gemm::Finish& finish);

}  // namespace ingot::winograd

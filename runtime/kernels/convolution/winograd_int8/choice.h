// Whether a 3x3 int8 layer is faster by Winograd, from a count of instructions and bytes.
#pragma once

#include "runtime/kernels/convolution/winograd_int8/weights.h"

namespace ingot::integer {

struct WinogradSizes {
  std::int64_t pixels;   ///< Of the output, in all images.
  std::int64_t squares;  ///< Those that hang over an edge are computed whole.
  std::int64_t channels;
  std::int64_t maps;
};

/// Nothing if the direct product is faster on this CPU. `pairs_in_run` gives that product's, and is
/// called only if the choice depends on it.
std::optional<WinogradWeights::Form> choose_winograd(const WinogradSizes& sizes,
                                                     const std::function<int()>& pairs_in_run);

}  // namespace ingot::integer

// The loops of channels-last pooling, on f32 or u8.
#pragma once

#include "runtime/kernels/bands/image_kernel.h"

namespace ingot {

/// One row of output from the input rows that its windows touch. `scratch` holds one input row.
void pool_row_by_maximum(const ImageLayer& layer, std::span<const std::byte* const> rows,
                         std::byte* scratch, const gemm::Place& place);

/// Sets each of the layer's channels in `averages`, which holds whole vectors, from all pixels of
/// one image. Codes are dequantized as `input` says.
void average_pixels(const ImageLayer& layer, const std::optional<Quantization>& input,
                    const std::byte* image, float* averages);

}  // namespace ingot

// Pictures are u8 tensors [height, width, channels]. They are decoded to the same bytes as in
// Pillow.
#pragma once

#include "base/files.h"
#include "ir/picture_geometry.h"
#include "ir/tensor.h"

namespace ingot {

/// Raises Unsupported above the limits.
void require_picture_size(ImageSize size);

/// Uninitialized, and within those limits.
Tensor allocate_picture(ImageSize size, std::int64_t channels);

inline ImageSize size_of(const Tensor& picture) { return {picture.shape()[0], picture.shape()[1]}; }

/// With a batch of 1.
inline Tensor as_frame(const Tensor& rgb) {
  return rgb.reshaped({1, rgb.shape()[0], rgb.shape()[1], 3});
}

/// A JPEG, PNG, WebP, TIFF or BMP file, whatever its name, as RGB and upright. Alpha is dropped,
/// and 16-bit samples keep their high byte.
Tensor decode_picture(const SharedBytes& file);

/// Turns the picture as the EXIF block says, which starts with its TIFF header. A block that is
/// empty or malformed says nothing.
Tensor upright(const Tensor& picture, std::span<const std::uint8_t> exif);

/// What follows "Exif" and two zeros. Nothing for a block that starts otherwise.
std::optional<std::span<const std::uint8_t>> without_exif_prefix(
    std::span<const std::uint8_t> block);

}  // namespace ingot

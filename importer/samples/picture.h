// Pictures are u8 tensors [height, width, channels] with 1 or 3 channels. What is done to them here
// gives the same bytes as Pillow, since that is what most models were trained on.
#pragma once

#include "base/files.h"
#include "importer/samples/image_recipe.h"
#include "ir/tensor.h"

namespace ingot {

inline constexpr std::int64_t kMaxPictureSide = 1 << 20;

/// Uninitialized. Raises Unsupported above the limits.
Tensor allocate_picture(ImageSize size, std::int64_t channels);

inline ImageSize size_of(const Tensor& picture) { return {picture.shape()[0], picture.shape()[1]}; }

/// A JPEG or PNG file, whatever its name, as RGB and upright. Alpha is dropped, and 16-bit samples
/// keep their high byte.
Tensor decode_picture(const SharedBytes& file);

/// Turns the picture as the EXIF block says, which starts with its TIFF header. A block that is
/// empty or malformed says nothing.
Tensor upright(const Tensor& picture, std::span<const std::uint8_t> exif);

Tensor to_grey(const Tensor& rgb);

/// Bilinear, and antialiased where it shrinks.
Tensor resized(const Tensor& picture, ImageSize size);

/// Cuts out the centre, and surrounds it with black where the size is larger.
Tensor centred(const Tensor& picture, ImageSize size);

}  // namespace ingot

// The decoders of WebP, TIFF and BMP. Each gives what `decode_picture` does. Private to
// importer/samples/.
#pragma once

#include "importer/samples/picture.h"

namespace ingot {

Tensor decode_webp(std::span<const std::uint8_t> file);
/// Its first page.
Tensor decode_tiff(std::span<const std::uint8_t> file);
Tensor decode_bmp(std::span<const std::uint8_t> file);

}  // namespace ingot

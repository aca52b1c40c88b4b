#include "importer/samples/picture.h"

#include "base/error.h"
#include "base/limits.h"

namespace ingot {

void require_picture_size(ImageSize size) {
  if (std::min(size.height, size.width) < 1 ||
      std::max(size.height, size.width) > kMaxPictureSide) {
    unsupported("a picture of {}x{} is outside the limits of 1 to {} pixels a side", size.height,
                size.width, kMaxPictureSide);
  }
  // Room for the decoder's own buffers, and for the floats that the picture becomes.
  constexpr std::int64_t kBytesPerPixel = 16;
  require_within_tensor_limit(size.height * size.width * kBytesPerPixel,
                              formatted("a picture of {}x{} pixels", size.height, size.width));
}

Tensor allocate_picture(ImageSize size, std::int64_t channels) {
  require_picture_size(size);
  return Tensor::uninitialized(ElementType::U8, {size.height, size.width, channels});
}

}  // namespace ingot

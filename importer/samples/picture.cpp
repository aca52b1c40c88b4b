#include "importer/samples/picture.h"

#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace ingot {
namespace {

/// Weights are fixed-point numbers with this many fractional bits.
constexpr int kWeightBits = 22;

/// The source pixels behind one resized pixel.
struct PictureWindow {
  std::int64_t first;
  std::vector<std::int32_t> weights;
};

PictureWindow window_at(std::int64_t index, std::int64_t source_size, std::int64_t target_size) {
  const double scale = static_cast<double>(source_size) / static_cast<double>(target_size);
  const double radius = std::max(scale, 1.0);
  const double centre = (static_cast<double>(index) + 0.5) * scale;
  const auto edge = [&](double position) {
    return std::clamp<std::int64_t>(std::floor(position + 0.5), 0, source_size);
  };
  PictureWindow window{edge(centre - radius)};
  std::vector<double> heights;
  double sum = 0;
  for (std::int64_t x = window.first; x < edge(centre + radius); ++x) {
    const double distance = std::abs((static_cast<double>(x) - centre + 0.5) * (1 / radius));
    sum += heights.emplace_back(std::max(1 - distance, 0.0));
  }
  for (const double height : heights) {
    window.weights.push_back(std::floor(0.5 + (height / sum * (1 << kWeightBits))));
  }
  return window;
}

Tensor resized_along(const Tensor& picture, std::int64_t axis, std::int64_t size) {
  const AxisSplit split(picture.shape(), axis);
  if (split.size == size) return picture;
  Extents shape = picture.shape();
  shape[axis] = size;
  Tensor result = allocate_picture({shape[0], shape[1]}, shape[2]);
  std::vector<PictureWindow> windows;
  for (std::int64_t i = 0; i < size; ++i) windows.push_back(window_at(i, split.size, size));

  const std::uint8_t* source = picture.bits<std::uint8_t>().data();
  std::uint8_t* target = result.mutable_bits<std::uint8_t>().data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (const PictureWindow& window : windows) {
      const std::uint8_t* first = source + (((outer * split.size) + window.first) * split.inner);
      for (std::int64_t inner = 0; inner < split.inner; ++inner) {
        std::int32_t sum = 1 << (kWeightBits - 1);
        for (std::size_t tap = 0; tap < window.weights.size(); ++tap) {
          sum += first[(tap * split.inner) + inner] * window.weights[tap];
        }
        *target++ = std::min(sum >> kWeightBits, 255);
      }
    }
  }
  return result;
}

/// Where the target starts in the source. Half pixels round as in torchvision's CenterCrop.
std::int64_t centre_offset(std::int64_t source_size, std::int64_t target_size) {
  const std::int64_t excess = source_size - target_size;
  return excess < 0 ? excess / 2 : std::llrint(static_cast<double>(excess) / 2);
}

}  // namespace

Tensor allocate_picture(ImageSize size, std::int64_t channels) {
  if (std::min(size.height, size.width) < 1 ||
      std::max(size.height, size.width) > kMaxPictureSide) {
    unsupported("a picture of {}x{} is outside the limits of 1 to {} pixels a side", size.height,
                size.width, kMaxPictureSide);
  }
  // Room for the decoder's own buffers, and for the floats that the picture becomes.
  constexpr std::int64_t kBytesPerPixel = 16;
  require_within_tensor_limit(size.height * size.width * kBytesPerPixel,
                              formatted("a picture of {}x{} pixels", size.height, size.width));
  return Tensor::uninitialized(ElementType::U8, {size.height, size.width, channels});
}

Tensor to_grey(const Tensor& rgb) {
  Tensor grey = allocate_picture(size_of(rgb), 1);
  const std::uint8_t* pixel = rgb.bits<std::uint8_t>().data();
  for (std::uint8_t& luma : grey.mutable_bits<std::uint8_t>()) {
    // ITU-R 601's 0.299, 0.587 and 0.114, in 16 fractional bits.
    luma = ((pixel[0] * 19595) + (pixel[1] * 38470) + (pixel[2] * 7471) + (1 << 15)) >> 16;
    pixel += 3;
  }
  return grey;
}

Tensor resized(const Tensor& picture, ImageSize size) {
  return resized_along(resized_along(picture, 1, size.width), 0, size.height);
}

Tensor centred(const Tensor& picture, ImageSize size) {
  const ImageSize source = size_of(picture);
  if (source == size) return picture;
  const std::int64_t channels = picture.shape()[2];
  Tensor result = allocate_picture(size, channels);
  std::ranges::fill(result.mutable_bits<std::uint8_t>(), 0);
  const std::int64_t top = centre_offset(source.height, size.height);
  const std::int64_t left = centre_offset(source.width, size.width);
  const std::int64_t x = std::max<std::int64_t>(left, 0);
  for (std::int64_t y = std::max<std::int64_t>(top, 0);
       y < std::min(source.height, top + size.height); ++y) {
    std::copy_n(picture.data() + (((y * source.width) + x) * channels),
                std::min(source.width, size.width) * channels,
                result.mutable_data() + ((((y - top) * size.width) + x - left) * channels));
  }
  return result;
}

}  // namespace ingot

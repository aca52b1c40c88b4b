#include "importer/samples/picture.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// The orientation's number from 1 to 8, where 1 is upright.
std::size_t read_orientation(std::span<const std::uint8_t> exif) {
  const bool is_big_endian = !exif.empty() && exif[0] == 'M';
  const auto number = [&](std::size_t offset, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && offset + bytes <= exif.size(); ++i) {
      value = (value << 8U) | exif[offset + (is_big_endian ? i : bytes - 1 - i)];
    }
    return value;
  };
  // A directory is a count, then entries of tag, type, count and value.
  constexpr std::size_t kEntrySize = 12;
  constexpr std::size_t kValueOffset = 8;
  constexpr std::size_t kOrientationTag = 0x112;
  constexpr std::size_t kLongType = 4;
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + (i * kEntrySize);
    if (number(entry, 2) != kOrientationTag) continue;
    return number(entry + kValueOffset, number(entry + 2, 2) == kLongType ? 4 : 2);
  }
  return 1;
}

}  // namespace

std::optional<std::span<const std::uint8_t>> without_exif_prefix(
    std::span<const std::uint8_t> block) {
  constexpr std::array<std::uint8_t, 6> kPrefix{'E', 'x', 'i', 'f', 0, 0};
  if (block.size() < kPrefix.size() || !std::ranges::equal(block.first(kPrefix.size()), kPrefix))
    return std::nullopt;
  return block.subspan(kPrefix.size());
}

Tensor upright(const Tensor& picture, std::span<const std::uint8_t> exif) {
  const std::size_t orientation = read_orientation(exif);
  if (orientation < 2 || orientation > 8) return picture;
  Extents shape = picture.shape();
  Extents strides = strides_of(shape);
  std::int64_t offset = 0;
  const auto flip = [&](std::size_t axis) {
    offset += (shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  };
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) flip(0);
  if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) flip(1);
  if (orientation >= 5) {
    std::swap(shape[0], shape[1]);
    std::swap(strides[0], strides[1]);
  }
  Tensor result = Tensor::uninitialized(picture.type(), shape);
  strided_copy(picture, offset, strides, shape, result);
  return result;
}

}  // namespace ingot

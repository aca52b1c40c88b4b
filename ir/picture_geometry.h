// How a picture is resized, padded and cropped. It gives the same bytes as Pillow, since that is
// what most models were trained on.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ingot {

inline constexpr std::int64_t kMaxPictureSide = 1 << 20;

struct ImageSize {
  std::int64_t height = 0;
  std::int64_t width = 0;
  bool operator==(const ImageSize&) const = default;
};

enum class ImageFit : std::uint8_t {
  Short,    ///< Keeps the proportions and covers the size: for N, the short side becomes N.
  Stretch,  ///< Gives exactly the size.
  Pad,      ///< Keeps the proportions, fits inside the size, and centres the picture.
};

constexpr auto names_of(ImageFit /*fit*/) {
  return std::to_array<std::string_view>({"short", "stretch", "pad"});
}

/// Both are antialiased where they shrink.
enum class ImageFilter : std::uint8_t { Bilinear, Bicubic };

constexpr auto names_of(ImageFilter /*filter*/) {
  return std::to_array<std::string_view>({"bilinear", "bicubic"});
}

/// How one axis of the result comes from the source.
struct PictureAxis {
  /// Weights are fixed-point numbers with this many fractional bits.
  static constexpr int kWeightBits = 22;

  /// The source pixels behind one resized pixel.
  struct Window {
    std::int64_t first;
    std::vector<std::int32_t> weights;
  };

  /// The source becomes `resized` pixels, and the result is `size` of them from `offset` on.
  PictureAxis(std::int64_t source, std::int64_t resized, std::int64_t offset, std::int64_t size,
              ImageFilter filter);

  std::int64_t count() const { return std::ssize(windows); }

  /// So many of the result's pixels come before the first window. Those without one are padding.
  std::int64_t padding = 0;
  std::vector<Window> windows;
  /// The source pixels that the windows read. A window's `first` counts from `first_read`.
  std::int64_t first_read = 0;
  std::int64_t read_count = 0;
};

/// In each size, a side of 0 is no constraint.
struct PictureGeometry {
  ImageSize box;
  ImageFit fit = ImageFit::Stretch;
  /// Cut from the centre after resizing.
  ImageSize crop;
  /// The sides that the model fixes. Without a crop, Short cuts to them.
  ImageSize fixed;
  /// Each side is resized to the nearest multiple of this.
  std::int64_t multiple_of = 1;
  ImageFilter filter = ImageFilter::Bilinear;

  /// Raises Invalid unless every number is within kMaxPictureSide.
  void check() const;

  ImageSize result_for(ImageSize source) const { return stages(source).result; }
  /// Down, and across.
  std::array<PictureAxis, 2> axes_for(ImageSize source) const;

 private:
  /// The resized picture is centred on the canvas, and that on the result.
  struct Stages {
    ImageSize resized;
    ImageSize canvas;
    ImageSize result;
  };

  Stages stages(ImageSize source) const;
};

}  // namespace ingot

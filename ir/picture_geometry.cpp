#include "ir/picture_geometry.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace ingot {
namespace {

double filter_height(ImageFilter filter, double distance) {
  if (filter == ImageFilter::Bilinear) return std::max(1 - distance, 0.0);
  constexpr double kSlope = -0.5;
  if (distance < 1) return ((((kSlope + 2) * distance) - (kSlope + 3)) * distance * distance) + 1;
  return distance < 2 ? (((((distance - 5) * distance) + 8) * distance) - 4) * kSlope : 0;
}

PictureAxis::Window picture_window(std::int64_t index, std::int64_t source, std::int64_t resized,
                                   ImageFilter filter) {
  if (source == resized) return {index, {1 << PictureAxis::kWeightBits}};
  const double scale = static_cast<double>(source) / static_cast<double>(resized);
  const double spread = std::max(scale, 1.0);
  const double radius = filter == ImageFilter::Bilinear ? spread : 2 * spread;
  const double centre = (static_cast<double>(index) + 0.5) * scale;
  const auto edge = [&](double position) {
    return std::clamp<std::int64_t>(std::floor(position + 0.5), 0, source);
  };
  PictureAxis::Window window{edge(centre - radius)};
  std::vector<double> heights;
  double sum = 0;
  for (std::int64_t x = window.first; x < edge(centre + radius); ++x) {
    const double distance = std::abs((static_cast<double>(x) - centre + 0.5) * (1 / spread));
    sum += heights.emplace_back(filter_height(filter, distance));
  }
  for (const double height : heights)
    window.weights.push_back(std::lround(height / sum * (1 << PictureAxis::kWeightBits)));
  return window;
}

/// Keeps the proportions, with one side that of `box`: the side that makes it cover the box, or
/// else fit inside. The other side rounds down, as in torchvision.
ImageSize scaled_to(ImageSize size, ImageSize box, bool covers) {
  const bool height_needs_more = box.height * size.width >= box.width * size.height;
  if (box.width == 0 || (box.height != 0 && height_needs_more == covers)) {
    return {box.height, std::max<std::int64_t>(1, box.height * size.width / size.height)};
  }
  return {std::max<std::int64_t>(1, box.width * size.height / size.width), box.width};
}

/// Where the target starts in the source. Half pixels round as in torchvision's CenterCrop.
std::int64_t centre_offset(std::int64_t source_size, std::int64_t target_size) {
  const std::int64_t excess = source_size - target_size;
  return excess < 0 ? excess / 2 : std::llrint(static_cast<double>(excess) / 2);
}

}  // namespace

PictureAxis::PictureAxis(std::int64_t source, std::int64_t resized, std::int64_t offset,
                         std::int64_t size, ImageFilter filter)
    : padding(std::max<std::int64_t>(-offset, 0)) {
  for (std::int64_t at = offset + padding; at < std::min(resized, offset + size); ++at) {
    Window& window = windows.emplace_back(picture_window(at, source, resized, filter));
    if (windows.size() == 1) first_read = window.first;
    window.first -= first_read;
    read_count = std::max(read_count, window.first + std::ssize(window.weights));
  }
}

void PictureGeometry::check() const {
  for (const std::int64_t side : {box.height, box.width, crop.height, crop.width, fixed.height,
                                  fixed.width, multiple_of - 1}) {
    require(side >= 0 && side <= kMaxPictureSide, "a picture cannot have a side of {}", side);
  }
  require((crop.height == 0) == (crop.width == 0), "a crop needs both sides");
}

PictureGeometry::Stages PictureGeometry::stages(ImageSize source) const {
  require(std::min(source.height, source.width) >= 1 &&
              std::max(source.height, source.width) <= kMaxPictureSide,
          "a picture of {}x{} is outside the limits of 1 to {} pixels a side", source.height,
          source.width, kMaxPictureSide);
  const auto to_multiple = [&](ImageSize size) {
    const auto round = [step = multiple_of](std::int64_t side, std::int64_t fixed_side) {
      return side == fixed_side ? side : std::max(step, (side + (step / 2)) / step * step);
    };
    return ImageSize{round(size.height, fixed.height), round(size.width, fixed.width)};
  };
  const bool fills_box = box.height != 0 && box.width != 0 && fit != ImageFit::Short;
  ImageSize canvas = box == ImageSize() ? source : box;
  if (!fills_box && box != ImageSize()) canvas = scaled_to(source, box, true);
  canvas = to_multiple(canvas);
  Stages sizes{fills_box && fit == ImageFit::Pad ? scaled_to(source, canvas, false) : canvas,
               canvas, canvas};
  if (crop != ImageSize()) {
    sizes.result = crop;
  } else if (fit == ImageFit::Short) {
    if (fixed.height != 0) sizes.result.height = std::min(canvas.height, fixed.height);
    if (fixed.width != 0) sizes.result.width = std::min(canvas.width, fixed.width);
  }
  return sizes;
}

std::array<PictureAxis, 2> PictureGeometry::axes_for(ImageSize source) const {
  const Stages sizes = stages(source);
  const auto axis = [&](std::int64_t ImageSize::* side) {
    const std::int64_t offset = centre_offset(sizes.resized.*side, sizes.canvas.*side) +
                                centre_offset(sizes.canvas.*side, sizes.result.*side);
    return PictureAxis(source.*side, sizes.resized.*side, offset, sizes.result.*side, filter);
  };
  return {axis(&ImageSize::height), axis(&ImageSize::width)};
}

}  // namespace ingot

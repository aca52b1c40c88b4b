#include "runtime/kernels/bands/image_window.h"

namespace ingot {

std::optional<ImageWindow> ImageWindow::of(const Extents& data, const Geometry& geometry) {
  if (geometry.rank() < 1 || geometry.rank() > 2) return std::nullopt;
  const auto axis = [&](std::int64_t i) -> WindowAxis {
    if (i >= geometry.rank()) return {};
    return {geometry.input[i],   geometry.output[i],    geometry.kernel[i],
            geometry.strides[i], geometry.dilations[i], geometry.pads_begin[i]};
  };
  const ImageWindow window{data.front(), data.back(), axis(0), axis(1)};
  // Kernels hold padded rows in memory, which padding far beyond the image would exhaust.
  constexpr std::int64_t kMostPadding = 256;
  for (const WindowAxis& each : {window.vertical, window.horizontal}) {
    if (each.pad < 0 || each.span(each.output) > (2 * each.input) + kMostPadding)
      return std::nullopt;
  }
  return window;
}

}  // namespace ingot

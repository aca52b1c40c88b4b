// A window that slides over channels-last images, in plain numbers.
#pragma once

#include "ir/ops/convolution/window.h"

namespace ingot {

struct WindowAxis {
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad = 0;  ///< Before the first element.

  /// Where the window at `position` starts in the input. It is negative in the padding.
  std::int64_t start(std::int64_t position) const { return (position * stride) - pad; }

  /// How much of the padded input so many neighbouring windows cover.
  std::int64_t span(std::int64_t windows) const {
    return ((windows - 1) * stride) + ((kernel - 1) * dilation) + 1;
  }

  bool reads_padding() const { return pad != 0 || span(output) > input; }
};

struct ImageWindow {
  /// For data of the shape [images, ..., channels]. One spatial axis counts as the vertical one,
  /// and three are declined.
  static std::optional<ImageWindow> of(const Extents& data, const Geometry& geometry);

  std::int64_t output_pixels() const { return images * vertical.output * horizontal.output; }

  std::int64_t images = 1;
  std::int64_t channels = 1;
  WindowAxis vertical;
  WindowAxis horizontal;
};

}  // namespace ingot

#include "runtime/kernels/integer/patches.h"

#include <cstring>

namespace ingot::integer {

Patches::Patches(Geometry geometry, std::int64_t images, std::int64_t channels, std::int64_t depth)
    : geometry_(std::move(geometry)),
      channels_(channels),
      depth_(depth),
      count_(images * element_count(geometry_.output)),
      data_size_(images * element_count(geometry_.input) * channels),
      are_pointwise_(element_count(geometry_.kernel) == 1 &&
                     element_count(geometry_.strides) == 1 && geometry_.output == geometry_.input) {
  const std::int64_t last = geometry_.rank() - 1;
  for_each_index(Extents(geometry_.kernel.begin(), geometry_.kernel.end() - 1),
                 [&](const Extents& tap) { lines_.push_back(tap); });
  const std::int64_t taps = geometry_.kernel[last];
  const std::int64_t room = geometry_.input[last] + geometry_.pads_begin[last] - taps;
  if (room >= 0 && (taps == 1 || (depth == channels && geometry_.dilations[last] == 1))) {
    whole_begin_ = ceil_divide(geometry_.pads_begin[last], geometry_.strides[last]);
    whole_end_ = (room / geometry_.strides[last]) + 1;
  }
}

std::optional<std::int64_t> Patches::source_line(std::int64_t output_line,
                                                 const Extents& tap) const {
  std::int64_t line = 0;
  std::int64_t stride = 1;
  for (std::int64_t axis = std::ssize(tap) - 1; axis >= 0; --axis) {
    const std::int64_t source =
        geometry_.source(axis, output_line % geometry_.output[axis], tap[axis]);
    if (source < 0 || source >= geometry_.input[axis]) return std::nullopt;
    output_line /= geometry_.output[axis];
    line += source * stride;
    stride *= geometry_.input[axis];
  }
  // What is left of the output's line is the image.
  return line + (output_line * stride);
}

void Patches::gather_tap_by_tap(const Stretch& stretch, std::int64_t begin,
                                std::int64_t end) const {
  const std::int64_t last = geometry_.rank() - 1;
  for (std::int64_t position = begin; position < end; ++position) {
    std::byte* to = stretch.patches[position - stretch.begin];
    for (std::int64_t tap = 0; tap < geometry_.kernel[last]; ++tap, to += depth_) {
      const std::int64_t source = geometry_.source(last, position, tap);
      if (source < 0 || source >= geometry_.input[last]) {
        std::fill_n(to, depth_, stretch.padding);
      } else {
        std::memcpy(to, stretch.line + (source * channels_), depth_);
      }
    }
  }
}

void Patches::gather_stretch(const Stretch& stretch) const {
  const std::int64_t run = geometry_.kernel.back() * depth_;
  if (stretch.line == nullptr) {
    for (std::int64_t row = 0; row < stretch.end - stretch.begin; ++row) {
      std::fill_n(stretch.patches[row], run, stretch.padding);
    }
    return;
  }
  const std::int64_t begin = std::clamp(whole_begin_, stretch.begin, stretch.end);
  const std::int64_t end = std::clamp(whole_end_, begin, stretch.end);
  gather_tap_by_tap(stretch, stretch.begin, begin);
  gather_tap_by_tap(stretch, end, stretch.end);
  if (begin == end) return;
  const Rows<const std::byte> from{
      stretch.line + (geometry_.source(geometry_.rank() - 1, begin, 0) * channels_),
      geometry_.strides.back() * channels_};
  const Rows<std::byte> to{stretch.patches[begin - stretch.begin], stretch.patches.stride};
  // What is copied beyond the run is overwritten by the next one.
  if (run <= kSlack && stretch.data_end - from[end - begin - 1] >= kSlack) {
    for (std::int64_t row = 0; row < end - begin; ++row) std::memcpy(to[row], from[row], kSlack);
  } else {
    for (std::int64_t row = 0; row < end - begin; ++row) std::memcpy(to[row], from[row], run);
  }
}

void Patches::gather(const std::byte* data, std::byte padding, const SumTile& tile,
                     std::int64_t group, Rows<std::byte> patches) const {
  const std::int64_t width = geometry_.output.back();
  const std::int64_t line_size = geometry_.input.back() * channels_;
  for (std::int64_t done = 0; done < tile.row_count;) {
    const std::int64_t output_line = (tile.first_row + done) / width;
    const std::int64_t begin = (tile.first_row + done) % width;
    const std::int64_t end = std::min(width, begin + tile.row_count - done);
    Stretch stretch{
        nullptr, data + data_size_, padding, begin, end, {patches[done], patches.stride}};
    for (const Extents& tap : lines_) {
      const std::optional<std::int64_t> line = source_line(output_line, tap);
      stretch.line = line ? data + (*line * line_size) + (group * depth_) : nullptr;
      gather_stretch(stretch);
      stretch.patches.first += geometry_.kernel.back() * depth_;
    }
    done += end - begin;
  }
}

}  // namespace ingot::integer

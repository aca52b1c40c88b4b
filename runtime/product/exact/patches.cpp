#include "runtime/product/exact/patches.h"

#include <cstring>

std::optional<std::int64_t> ingot::source_line(const Geometry& geometry, std::int64_t output_line,
                                               std::span<const std::int64_t> tap) {
  std::int64_t line = 0;
  std::int64_t stride = 1;
  for (std::int64_t axis = std::ssize(tap) - 1; axis >= 0; --axis) {
    const std::int64_t source =
        geometry.source(axis, output_line % geometry.output[axis], tap[axis]);
    if (source < 0 || source >= geometry.input[axis]) return std::nullopt;
    output_line /= geometry.output[axis];
    line += source * stride;
    stride *= geometry.input[axis];
  }
  // What is left of the output's line is the image.
  return line + (output_line * stride);
}

namespace ingot::integer {
namespace {

/// It may write up to kSlack bytes past each row, where the next run then goes.
void copy_rows(Strided<const std::byte> from, std::int64_t count, std::int64_t length,
               const std::byte* data_end, Strided<std::byte> to) {
  // Up to this length, calling memcpy takes longer than the copy.
  constexpr std::int64_t kShort = 64;
  if (length > kShort || data_end - from[count - 1] < kShort) {
    for (std::int64_t row = 0; row < count; ++row) std::memcpy(to[row], from[row], length);
    return;
  }
  for (std::int64_t at = 0; at < length; at += Patches::kSlack) {
    for (std::int64_t row = 0; row < count; ++row) {
      std::memcpy(to[row] + at, from[row] + at, Patches::kSlack);
    }
  }
}

}  // namespace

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
  const bool is_one_run = depth == channels && geometry_.dilations[last] == 1;
  const std::int64_t taps = is_one_run ? geometry_.kernel[last] : 1;
  // The first position whose tap falls at `source` or after it.
  const auto reaching = [&](std::int64_t source, std::int64_t tap) {
    return ceil_divide(std::max<std::int64_t>(0, source - geometry_.source(last, 0, tap)),
                       geometry_.strides[last]);
  };
  for (std::int64_t tap = 0; tap < geometry_.kernel[last]; tap += taps) {
    runs_.push_back({tap, taps, reaching(0, tap), reaching(geometry_.input[last], tap + taps - 1)});
  }
}

void Patches::gather_edge(const Stretch& stretch, const Run& run, std::int64_t position) const {
  std::byte* const to = stretch.patches[position - stretch.begin] + (run.first_tap * depth_);
  std::fill_n(to, run.taps * depth_, stretch.padding);
  const std::int64_t first = geometry_.source(geometry_.rank() - 1, position, run.first_tap);
  const std::int64_t begin = std::max<std::int64_t>(first, 0);
  const std::int64_t end = std::min(first + run.taps, geometry_.input.back());
  if (stretch.line != nullptr && begin < end) {
    std::copy_n(stretch.line + (begin * channels_), (end - begin) * depth_,
                to + ((begin - first) * depth_));
  }
}

void Patches::gather_run(const Stretch& stretch, const Run& run) const {
  const std::int64_t begin = std::clamp(run.inside_begin, stretch.begin, stretch.end);
  const std::int64_t end =
      stretch.line == nullptr ? begin : std::clamp(run.inside_end, begin, stretch.end);
  for (std::int64_t at = stretch.begin; at < begin; ++at) gather_edge(stretch, run, at);
  for (std::int64_t at = end; at < stretch.end; ++at) gather_edge(stretch, run, at);
  if (begin == end) return;
  const std::int64_t first = geometry_.source(geometry_.rank() - 1, begin, run.first_tap);
  copy_rows(
      {stretch.line + (first * channels_), geometry_.strides.back() * channels_}, end - begin,
      run.taps * depth_, stretch.data_end,
      {stretch.patches[begin - stretch.begin] + (run.first_tap * depth_), stretch.patches.stride});
}

void Patches::gather(const std::byte* data, std::byte padding, IndexRange rows, std::int64_t group,
                     Strided<std::byte> patches) const {
  const std::int64_t width = geometry_.output.back();
  const std::int64_t line_size = geometry_.input.back() * channels_;
  for (std::int64_t done = 0; done < rows.size();) {
    const std::int64_t output_line = (rows.begin + done) / width;
    const std::int64_t begin = (rows.begin + done) % width;
    const std::int64_t end = std::min(width, begin + rows.size() - done);
    Stretch stretch{
        nullptr, data + data_size_, padding, begin, end, {patches[done], patches.stride}};
    for (const Extents& tap : lines_) {
      const std::optional<std::int64_t> line = source_line(geometry_, output_line, tap);
      stretch.line = line ? data + (*line * line_size) + (group * depth_) : nullptr;
      for (const Run& run : runs_) gather_run(stretch, run);
      stretch.patches.data += geometry_.kernel.back() * depth_;
    }
    done += end - begin;
  }
}

}  // namespace ingot::integer

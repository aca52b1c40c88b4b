#include "runtime/kernels/quantization/wide_product.h"

#include "runtime/kernels/threads.h"

namespace ingot {
namespace {

/// A tile's patches and sums should stay in the second-level cache beside a panel of weights.
constexpr std::int64_t kTileBytes = 192 * 1024;
/// With fewer steps a tile does not repay reading the weights; with more it gains nothing.
constexpr std::int64_t kLeastTileSteps = 4;
constexpr std::int64_t kMostTileSteps = 16;
/// Enough for the threads to finish at about the same time.
constexpr std::int64_t kTilesPerThread = 4;

std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return ceil_divide(count, unit) * unit;
}

}  // namespace

WideProduct::WideProduct(const Conv& conv, const Extents& data, const Extents& weights)
    : geometry_(conv.geometry(data, weights)),
      groups_(conv.group),
      input_channels_(data[1]),
      input_size_(element_count(data)),
      channels_(weights[0]),
      rows_(data[0] * element_count(geometry_.output)),
      tap_count_(element_count(geometry_.kernel)),
      depth_(tap_count_ * weights[1]),
      is_depthwise_(is_depthwise(weights, groups_)),
      is_pointwise_(tap_count_ == 1 && element_count(geometry_.strides) == 1 &&
                    geometry_.output == geometry_.input) {
  choose_tiles();
  // The widened input is followed by one position of zeros, which all padding reads.
  wide_bytes_ = aligned_bytes(byte_size(ElementType::I16, Extents{input_size_ + input_channels_}));
  taps_bytes_ = aligned_bytes(tap_count_ * sizeof(void*));
  patches_bytes_ = aligned_bytes(byte_size(ElementType::I16, Extents{tile_rows_, depth_ + 1}));
  sums_bytes_ = aligned_bytes(byte_size(ElementType::I32, Extents{tile_rows_, tile_channels_}));
}

void WideProduct::choose_tiles() {
  const std::int64_t row_bytes = (2 * depth_) + (4 * channels_);
  const std::int64_t steps =
      std::clamp(kTileBytes / (row_bytes * kRowsPerStep), kLeastTileSteps, kMostTileSteps);
  const std::int64_t row_tiles = ceil_divide(rows_, steps * kRowsPerStep);
  tile_rows_ = round_up(ceil_divide(rows_, row_tiles), kRowsPerStep);
  const bool splits_channels = thread_count() > 1 && groups_ == 1;
  const std::int64_t parts =
      splits_channels ? ceil_divide(kTilesPerThread * thread_count(), row_tiles) : 1;
  tile_channels_ = std::min(channels_, round_up(ceil_divide(channels_, parts), panel_width()));
}

std::size_t WideProduct::scratch_bytes() const {
  return wide_bytes_ + (thread_count() * (taps_bytes_ + patches_bytes_ + sums_bytes_));
}

void WideProduct::widen(Codes data, std::span<const std::int32_t> zero_points,
                        std::int16_t* wide) const {
  const std::int64_t length = zero_points.size() == 1 ? 1 : input_channels_;
  parallel_for(input_size_ / length, length, [&](std::int64_t begin, std::int64_t end) {
    if (zero_points.size() == 1) {
      widen_codes(data + begin, zero_points[0], end - begin, wide + begin);
      return;
    }
    for (std::int64_t row = begin; row < end; ++row) {
      widen_codes(data + (row * length), zero_points[row], length, wide + (row * length));
    }
  });
  std::fill_n(wide + input_size_, input_channels_, 0);
}

/// Works from the last axis outwards, each time repeating the taps found so far.
void WideProduct::find_taps(const std::int16_t* wide, std::int64_t row,
                            const std::int16_t** taps) const {
  const std::int16_t* padding = wide + input_size_;
  taps[0] = wide;
  std::int64_t found = 1;
  std::int64_t stride = input_channels_;
  for (std::int64_t axis = geometry_.rank() - 1; axis >= 0; --axis) {
    const std::int64_t position = row % geometry_.output[axis];
    row /= geometry_.output[axis];
    // What is left of the row after the first axis is the image.
    const std::int64_t image_start = axis == 0 ? row * geometry_.input[0] : 0;
    for (std::int64_t tap = geometry_.kernel[axis] - 1; tap >= 0; --tap) {
      const std::int64_t source = geometry_.source(axis, position, tap);
      const bool inside = source >= 0 && source < geometry_.input[axis];
      for (std::int64_t i = 0; i < found; ++i) {
        taps[(tap * found) + i] =
            inside && taps[i] != padding ? taps[i] + ((image_start + source) * stride) : padding;
      }
    }
    found *= geometry_.kernel[axis];
    stride *= geometry_.input[axis];
  }
}

Rows<const std::int16_t> WideProduct::gather_patches(const std::int16_t* wide, const SumTile& tile,
                                                     std::int64_t group,
                                                     const Workspace& space) const {
  const std::int64_t length = input_channels_ / groups_;
  const std::int64_t start = group * length;
  // An odd depth reads one element too many, which meets a weight of zero.
  if (is_pointwise_) return {wide + (tile.first_row * input_channels_) + start, input_channels_};
  std::int16_t* next = space.patches;
  for (std::int64_t row = 0; row < tile.row_count; ++row) {
    find_taps(wide, tile.first_row + row, space.taps);
    for (std::int64_t tap = 0; tap < tap_count_;) {
      const std::int16_t* source = space.taps[tap] + start;
      std::int64_t run = length;
      // Taps that lie side by side in memory are copied at once.
      for (++tap; tap < tap_count_ && space.taps[tap] + start == source + run; ++tap) run += length;
      next = std::copy_n(source, run, next);
    }
  }
  *next = 0;
  return {space.patches, depth_};
}

void WideProduct::multiply(const std::int16_t* wide, const WideWeights& weights,
                           const SumTile& tile, const Workspace& space) const {
  if (is_depthwise_) {
    for (std::int64_t row = 0; row < tile.row_count; ++row) {
      find_taps(wide, tile.first_row + row, space.taps);
      multiply_depthwise(space.taps, tap_count_, weights.all(), channels_, tile.sums[row]);
    }
    return;
  }
  // A tile with several groups has all of their channels.
  const std::int64_t count = tile.channel_count / groups_;
  for (std::int64_t group = 0; group < groups_; ++group) {
    multiply_panels(gather_patches(wide, tile, group, space), tile.row_count, (depth_ + 1) / 2,
                    weights.panels(group, tile.first_channel), count,
                    {tile.sums.first + (group * count), tile.sums.stride});
  }
}

void WideProduct::run(Codes data, std::span<const std::int32_t> zero_points,
                      const WideWeights& weights, std::byte* scratch, const SumSink& sink) const {
  auto* wide = reinterpret_cast<std::int16_t*>(scratch);
  widen(data, zero_points, wide);
  const std::int64_t row_tiles = ceil_divide(rows_, tile_rows_);
  const std::int64_t tiles = row_tiles * ceil_divide(channels_, tile_channels_);
  const std::int64_t tile_cost = tile_rows_ * tile_channels_ * ceil_divide(depth_, panel_width());
  parallel_for(tiles, tile_cost, [&](std::int64_t begin, std::int64_t end) {
    std::byte* own =
        scratch + wide_bytes_ + (thread_index() * (taps_bytes_ + patches_bytes_ + sums_bytes_));
    const Workspace space{reinterpret_cast<const std::int16_t**>(own),
                          reinterpret_cast<std::int16_t*>(own + taps_bytes_),
                          reinterpret_cast<std::int32_t*>(own + taps_bytes_ + patches_bytes_)};
    for (std::int64_t index = begin; index < end; ++index) {
      const std::int64_t row = index % row_tiles * tile_rows_;
      const std::int64_t channel = index / row_tiles * tile_channels_;
      const std::int64_t count = std::min(tile_channels_, channels_ - channel);
      const SumTile tile{
          row, std::min(tile_rows_, rows_ - row), channel, count, {space.sums, count}};
      multiply(wide, weights, tile, space);
      sink(tile);
    }
  });
}

}  // namespace ingot

#include "runtime/kernels/integer/product.h"

#include <array>

#include "runtime/kernels/integer/byte_loops.h"

namespace ingot::integer {
namespace {

/// A band's patches are read once for each panel, so they should stay in the second-level cache.
constexpr std::int64_t kBandBytes = 192 * 1024;
/// With fewer rows a band does not repay reading the weights.
constexpr std::int64_t kLeastBandRows = 36;
/// A tile's sums should stay in the first-level cache.
constexpr std::int64_t kTileBytes = 18 * 1024;
/// About as many multiply-adds take as long as touching one element.
constexpr std::int64_t kTermsPerCost = 32;

}  // namespace

Product::Product(const Conv& conv, const Extents& data, const Extents& weights, bool widens)
    : is_depthwise_(
          WeightSource{.layout = WeightLayout::channels_first(weights), .groups = conv.group}
              .is_depthwise()),
      widens_(widens),
      groups_(is_depthwise_ ? 1 : conv.group),
      group_channels_(weights[0] / groups_),
      patches_(conv.geometry(data, weights), data[0], data[1], data[1] / groups_),
      // A last step that is not whole would read past the data's end.
      gathers_(!patches_.are_pointwise() || (!widens && patches_.length() % kStepBytes != 0)),
      grid_(patches_.count(), band_rows(), groups_, is_depthwise_ ? 1 : group_channels_),
      bytes_stride_(gathers_ ? aligned_bytes(patches_.length() + Patches::kSlack) : 0),
      words_stride_(widens ? aligned_bytes(2 * patches_.length()) : 0),
      sums_stride_(is_depthwise_ ? round_up(group_channels_, panel_width())
                                 : grid_.tile_channels()) {}

std::int64_t Product::band_rows() const {
  if (is_depthwise_) return kRowsPerStep;
  const std::int64_t row_bytes = patches_.length() * (widens_ ? 2 : 1);
  // A narrow layer's patches are hardly reused, so they stay in the first-level cache instead.
  const std::int64_t most_rows =
      group_channels_ >= TileGrid::kUsualChannels
          ? std::min(kBandBytes / row_bytes, kTileBytes / (4 * TileGrid::kUsualChannels))
          : kTileBytes / (row_bytes + (4 * round_up(group_channels_, panel_width())));
  return std::max(most_rows, kLeastBandRows);
}

std::int64_t Product::workspace_bytes() const {
  const std::int64_t sums_bytes = sums_stride_ * std::int64_t{sizeof(std::int32_t)};
  return aligned_bytes(grid_.tile_rows() * (bytes_stride_ + words_stride_ + sums_bytes));
}

Product::Workspace Product::workspace(std::byte* scratch) const {
  const Rows<std::byte> bytes{scratch + (thread_index() * workspace_bytes()), bytes_stride_};
  const Rows<std::byte> words{bytes[grid_.tile_rows()], words_stride_};
  return {bytes, words, {reinterpret_cast<std::int32_t*>(words[grid_.tile_rows()]), sums_stride_}};
}

Rows<const std::byte> Product::byte_rows(Codes data, const SumTile& tile, std::int64_t group,
                                         const Workspace& space) const {
  if (gathers_) return {space.bytes.first, space.bytes.stride};
  return patches_.in_place(data.bytes, tile, group);
}

/// Whatever follows a patch in its last step meets weights of zero.
void Product::read_band(Codes data, std::span<const std::int32_t> zero_points, const SumTile& tile,
                        std::int64_t group, const Workspace& space) const {
  if (gathers_) {
    patches_.gather(data.bytes, static_cast<std::byte>(zero_points[0]), tile, group, space.bytes);
  }
  if (!widens_) return;
  const Rows<const std::byte> bytes = byte_rows(data, tile, group, space);
  for (std::int64_t row = 0; row < tile.row_count; ++row) {
    widen_codes({bytes[row], data.is_signed},
                zero_points[zero_points.size() == 1 ? 0 : tile.first_row + row], patches_.length(),
                reinterpret_cast<std::int16_t*>(space.words[row]));
  }
}

void Product::multiply(Rows<const std::byte> data, int zero_point, const PackedWeights& weights,
                       const SumTile& tile, std::int64_t group) const {
  if (is_depthwise_) {
    for (std::int64_t row = 0; row < tile.row_count; ++row) {
      multiply_depthwise(reinterpret_cast<const std::int16_t*>(data[row]), weights.depthwise(),
                         patches_.length() / group_channels_, group_channels_, tile.sums[row]);
    }
    return;
  }
  const std::int64_t channel = tile.first_channel - (group * group_channels_);
  // Bytes are multiplied as they are, so the sums start from what their zero point takes away.
  std::array<std::int32_t, TileGrid::kUsualChannels> corrections{};
  const bool corrects = !widens_ && zero_point != 0;
  if (corrects) {
    const std::int32_t* totals = weights.totals(group, channel);
    for (std::int64_t i = 0; i < tile.channel_count; ++i) {
      corrections[i] = static_cast<std::int32_t>(std::int64_t{-zero_point} * totals[i]);
    }
  }
  multiply_panels({weights.pairs_in_run(),
                   weights.steps(),
                   data,
                   tile.row_count,
                   weights.panels(group, channel),
                   tile.channel_count,
                   {corrects ? corrections.data() : nullptr, 0},
                   tile.sums});
}

void Product::run(Codes data, std::span<const std::int32_t> zero_points,
                  const PackedWeights& weights, std::byte* scratch, const SumSink& sink) const {
  const std::int64_t cost = ceil_divide(patches_.length(), kTermsPerCost);
  grid_.for_each(cost, [&](SumTile tile, std::int64_t group, bool starts_band) {
    const Workspace space = workspace(scratch);
    tile.sums = space.sums;
    if (is_depthwise_) tile.channel_count = group_channels_;
    if (starts_band) read_band(data, zero_points, tile, group, space);
    multiply(widens_ ? Rows<const std::byte>{space.words.first, space.words.stride}
                     : byte_rows(data, tile, group, space),
             zero_points[0], weights, tile, group);
    sink(tile);
  });
}

}  // namespace ingot::integer

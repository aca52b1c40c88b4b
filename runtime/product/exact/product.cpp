#include "runtime/product/exact/product.h"

#include "runtime/product/driver.h"
#include "runtime/product/exact/byte_loops.h"

namespace ingot::integer {
namespace {

using gemm::kWordBytes;

/// Multiples of this many rows are the most efficient.
constexpr std::int64_t kTileRows = 6;
/// A band's patches are read once for each panel, so they should stay in the second-level cache.
constexpr std::int64_t kBandBytes = 192 * 1024;
/// With fewer rows a band does not repay reading the weights.
constexpr std::int64_t kLeastBandRows = 36;
/// A piece's sums should stay in the first-level cache.
constexpr std::int64_t kPieceBytes = 18 * 1024;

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
      gathers_(!patches_.are_pointwise() || (!widens && patches_.length() % kWordBytes != 0)),
      band_rows_(round_up(std::min(most_band_rows(), patches_.count()), kTileRows)),
      bytes_stride_(gathers_ ? aligned_size(patches_.length() + Patches::kSlack) : 0),
      words_stride_(widens ? aligned_size(2 * patches_.length()) : 0),
      sums_stride_(whole_vectors(is_depthwise_ ? group_channels_
                                               : std::min(group_channels_, kPieceChannels))) {}

std::int64_t Product::most_band_rows() const {
  if (is_depthwise_) return kTileRows;
  const std::int64_t row_bytes = patches_.length() * (widens_ ? 2 : 1);
  // A narrow layer's patches are hardly reused, so they stay in the first-level cache instead.
  const std::int64_t most_rows =
      group_channels_ >= kPieceChannels
          ? std::min(kBandBytes / row_bytes, kPieceBytes / (kWordBytes * kPieceChannels))
          : kPieceBytes / (row_bytes + (kWordBytes * round_up(group_channels_, panel_width())));
  return std::max(most_rows, kLeastBandRows);
}

std::int64_t Product::own_bytes() const {
  return aligned_size((band_rows_ * (bytes_stride_ + words_stride_ + (sums_stride_ * kWordBytes))) +
                      (whole_vectors(group_channels_) * kWordBytes));
}

/// Whatever follows a patch in its last step meets weights of zero.
Strided<const std::byte> Product::read_band(const Job& job, IndexRange band,
                                            std::int64_t group) const {
  Strided<const std::byte> bytes{job.bytes.data, job.bytes.stride};
  if (gathers_) {
    patches_.gather(job.data.bytes, static_cast<std::byte>(job.zero_points[0]), band, group,
                    job.bytes);
  } else {
    bytes = patches_.in_place(job.data.bytes, band.begin, group);
  }
  if (!widens_) return bytes;
  for (std::int64_t row = 0; row < band.size(); ++row) {
    widen_codes({bytes[row], job.data.is_signed},
                job.zero_points[job.zero_points.size() == 1 ? 0 : band.begin + row],
                patches_.length(), reinterpret_cast<std::int16_t*>(job.words[row]));
  }
  return {job.words.data, job.words.stride};
}

void Product::multiply_group(const Job& job, IndexRange rows, std::int64_t group,
                             IndexRange panels) const {
  // Bytes are multiplied as they are, so the sums start from what their zero point takes away.
  const bool corrects = !widens_ && job.zero_points[0] != 0;
  if (corrects)
    gemm::write_corrections(job.weights.totals(group), job.zero_points[0], job.corrections);
  const std::int64_t height = even_piece(rows.size(), band_rows_, kTileRows);
  for (std::int64_t row = rows.begin; row < rows.end; row += height) {
    SumTile tile{row, std::min(height, rows.end - row), 0, group_channels_, job.sums};
    const Strided<const std::byte> data = read_band(job, {row, row + tile.row_count}, group);
    if (is_depthwise_) {
      for (std::int64_t i = 0; i < tile.row_count; ++i) {
        multiply_depthwise(reinterpret_cast<const std::int16_t*>(data[i]), job.weights.depthwise(),
                           patches_.length() / group_channels_, group_channels_, tile.sums[i]);
      }
      job.sink(tile);
      continue;
    }
    const gemm::Weights& weights = job.weights.group(group);
    const gemm::Run run{0, weights.panels.depth()};
    gemm::Product product{
        .rows = {data.data, data.stride, {&run, 1}},
        .row_count = tile.row_count,
        .weights = &weights,
        .start = corrects ? reinterpret_cast<const float*>(job.corrections.data()) : nullptr,
        .sums = tile.words()};
    const std::int64_t in_piece = sums_stride_ / weights.panels[0].width;
    for (std::int64_t first = panels.begin; first < panels.end; first += in_piece) {
      const IndexRange piece{first, std::min(first + in_piece, panels.end)};
      const gemm::Panels::Panel& last = weights.panels[piece.end - 1];
      product.sums_column = weights.panels[first].column;
      gemm::multiply(product, piece, nullptr);
      tile.first_channel = (group * group_channels_) + product.sums_column;
      tile.channel_count = last.column + last.columns - product.sums_column;
      job.sink(tile);
    }
  }
}

void Product::run(Codes data, std::span<const std::int32_t> zero_points,
                  const PackedWeights& weights, std::byte* scratch, const SumSink& sink) const {
  const std::int64_t panels = is_depthwise_ ? 1 : weights.group(0).panels.count();
  // The split sees the panels of all groups in a row.
  const gemm::Split split({.rows = patches_.count(),
                           .panels = groups_ * panels,
                           .cost = patches_.length(),
                           .least_rows = kLeastBandRows});
  split.run([&](const gemm::Share& share) {
    const Strided bytes{scratch + (thread_index() * own_bytes()), bytes_stride_};
    const Strided words{bytes[band_rows_], words_stride_};
    const Strided sums{reinterpret_cast<std::int32_t*>(words[band_rows_]), sums_stride_};
    const Job job{
        data,  zero_points, weights, sink,
        bytes, words,       sums,    std::span(sums[band_rows_], whole_vectors(group_channels_))};
    for (std::int64_t at = share.panels.begin; at < share.panels.end;) {
      const IndexRange own{at % panels, std::min(panels, (at % panels) + share.panels.end - at)};
      multiply_group(job, share.rows, at / panels, own);
      at += own.size();
    }
  });
}

}  // namespace ingot::integer

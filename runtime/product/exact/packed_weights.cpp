#include "runtime/product/exact/packed_weights.h"

#include <bit>

#include "runtime/product/exact/byte_loops.h"

namespace ingot::integer {
namespace {

int zero_point_of(const WeightSource& source, std::int64_t channel) {
  return source.zero_points[source.zero_points.size() == 1 ? 0 : channel];
}

/// One group's weights as words of `T`, filled up with zeros.
template <class T>
gemm::Weights pack_group(const WeightSource& source, std::int64_t group, const gemm::Tile& tile) {
  constexpr std::int64_t kTerms = gemm::kWordBytes / sizeof(T);
  const WeightLayout& layout = source.layout;
  const std::int64_t channels = layout.channels / source.groups;
  const std::int64_t stride = layout.channel_stride;
  gemm::Panels panels(ceil_divide(layout.length(), kTerms), channels, tile.vectors);
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    const gemm::Panels::Panel panel = panels[index];
    const std::int64_t first = (group * channels) + panel.column;
    T* const words = reinterpret_cast<T*>(panels.mutable_data(index));
    std::fill_n(words, panels.depth() * panel.width * kTerms, 0);
    for (std::int64_t term = 0; term < layout.length(); ++term) {
      const Codes codes = source.codes + layout.offset(first, term);
      T* const place = &words[(term / kTerms * kTerms * panel.width) + (term % kTerms)];
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < panel.columns; ++i) {
        place[i * kTerms] =
            sizeof(T) == 1 ? static_cast<T>(codes.bytes[i * stride])
                           : static_cast<T>(codes[i * stride] - zero_point_of(source, first + i));
      }
    }
  }
  return {std::move(panels), &tile};
}

Tensor pack_depthwise(const WeightSource& source) {
  const WeightLayout& layout = source.layout;
  Tensor values = Tensor::uninitialized(ElementType::I16, {layout.taps, layout.channels});
  auto value = values.mutable_values<std::int16_t>().begin();
  for (std::int64_t tap = 0; tap < layout.taps; ++tap) {
    for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
      *value++ = static_cast<std::int16_t>(source.codes[layout.offset(channel, tap)] -
                                           zero_point_of(source, channel));
    }
  }
  return values;
}

}  // namespace

PackedWeights::PackedWeights(const WeightSource& source, bool allows_bytes) {
  if (source.is_depthwise()) {
    depthwise_ = pack_depthwise(source);
  } else if (!allows_bytes || !pack_bytes(source)) {
    groups_.clear();
    for (std::int64_t group = 0; group < source.groups; ++group) {
      groups_.push_back(pack_group<std::int16_t>(source, group, gemm::int16_tile()));
    }
  }
}

bool PackedWeights::pack_bytes(const WeightSource& source) {
  const bool is_symmetric = std::ranges::all_of(source.zero_points, std::logical_not());
  if (!source.codes.is_signed || !is_symmetric) return false;
  const bool has_vnni = machine().has_vnni();
  pairs_in_run_ = kMostPairsInRun;
  for (std::int64_t group = 0; group < source.groups; ++group) {
    groups_.push_back(pack_group<std::int8_t>(
        source, group, has_vnni ? gemm::vnni_int8_tile() : gemm::partial_sums_tile(1)));
    if (!has_vnni) pairs_in_run_ = longest_safe_run(groups_.back().panels, pairs_in_run_);
    if (pairs_in_run_ == 0) return false;
  }
  for (gemm::Weights& weights : groups_) {
    // Runs that are longer than the sum would all be taken step by step.
    const auto pairs = std::bit_floor<std::uint64_t>(
        std::min<std::int64_t>(pairs_in_run_, weights.panels.depth()));
    if (!has_vnni) weights.tile = &gemm::partial_sums_tile(static_cast<int>(pairs));
    totals_.push_back(weights.byte_totals());
  }
  return true;
}

}  // namespace ingot::integer

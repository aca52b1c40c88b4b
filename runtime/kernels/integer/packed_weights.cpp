#include "runtime/kernels/integer/packed_weights.h"

#include "runtime/kernels/integer/byte_loops.h"

namespace ingot::integer {
namespace {

int zero_point_of(const WeightSource& source, std::int64_t channel) {
  return source.zero_points[source.zero_points.size() == 1 ? 0 : channel];
}

/// Fills one panel with `count` channels from `first` on, and with zeros. `offsets` locate the
/// terms of a sum in a channel.
template <class T>
void pack_panel(const WeightSource& source, std::span<const std::int64_t> offsets,
                std::int64_t first, std::int64_t count, std::span<T> panel) {
  constexpr std::int64_t kTerms = kStepBytes / sizeof(T);
  const std::int64_t width = panel_width();
  const std::int64_t length = std::ssize(offsets);
  const std::int64_t stride = source.layout.channel_stride;
  if (count * length < std::ssize(panel)) std::ranges::fill(panel, 0);
  for (std::int64_t term = 0; term < length; ++term) {
    const Codes codes = source.codes + ((first * stride) + offsets[term]);
    T* const place = &panel[(term / kTerms * kTerms * width) + (term % kTerms)];
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < count; ++i) {
      place[i * kTerms] =
          sizeof(T) == 1 ? static_cast<T>(codes.bytes[i * stride])
                         : static_cast<T>(codes[i * stride] - zero_point_of(source, first + i));
    }
  }
}

}  // namespace

PackedWeights::PackedWeights(const WeightSource& source, bool allows_bytes)
    : padded_channels_(round_up(source.layout.channels / source.groups, panel_width())) {
  if (source.is_depthwise()) {
    pack_depthwise(source);
  } else if (!allows_bytes || !pack_bytes(source)) {
    pack<std::int16_t>(source,
                       [](const std::byte* /*panel*/, std::int64_t /*place*/) { return true; });
  }
}

template <class T, class Keep>
bool PackedWeights::pack(const WeightSource& source, const Keep& keep) {
  const WeightLayout& layout = source.layout;
  std::vector<std::int64_t> offsets(layout.length());
  for (std::int64_t term = 0; term < layout.length(); ++term)
    offsets[term] = layout.offset(0, term);
  constexpr std::int64_t kTerms = kStepBytes / sizeof(T);
  steps_ = ceil_divide(layout.length(), kTerms);
  values_ = Tensor::uninitialized(element_type_of<T>(),
                                  {source.groups, padded_channels_, steps_, kTerms});
  const std::int64_t width = panel_width();
  const std::int64_t channels = layout.channels / source.groups;
  for (std::int64_t place = 0; place < source.groups * padded_channels_; place += width) {
    const std::int64_t group = place / padded_channels_;
    const std::int64_t channel = place % padded_channels_;
    pack_panel(source, offsets, (group * channels) + channel, std::min(width, channels - channel),
               values_.mutable_bits<T>().subspan(place * steps_ * kTerms, width * steps_ * kTerms));
    if (!keep(panels(group, channel), place)) return false;
  }
  return true;
}

bool PackedWeights::pack_bytes(const WeightSource& source) {
  const bool is_symmetric = std::ranges::all_of(source.zero_points, std::logical_not());
  if (!source.codes.is_signed || !is_symmetric) return false;
  totals_.resize(source.groups * padded_channels_);
  pairs_in_run_ = kMostPairsInRun;
  return pack<std::int8_t>(source, [&](const std::byte* panel, std::int64_t place) {
    pairs_in_run_ = std::min(pairs_in_run_, survey_panel(panel, steps_, &totals_[place]));
    return pairs_in_run_ > 0;
  });
}

void PackedWeights::pack_depthwise(const WeightSource& source) {
  const WeightLayout& layout = source.layout;
  values_ = Tensor::uninitialized(ElementType::I16, {layout.taps, layout.channels});
  auto value = values_.mutable_values<std::int16_t>().begin();
  for (std::int64_t tap = 0; tap < layout.taps; ++tap) {
    for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
      *value++ = static_cast<std::int16_t>(source.codes[layout.offset(channel, tap)] -
                                           zero_point_of(source, channel));
    }
  }
}

}  // namespace ingot::integer

#include "runtime/kernels/pooling/channels_last_loops.h"

#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include "runtime/product/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

/// The largest of `terms` arrays, of which `term(i)` gives each.
template <class T, class Term>
HWY_INLINE void take_maximum(std::int64_t terms, const Term& term, std::int64_t size, T* to) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr std::int64_t kCount = hn::MaxLanes(kTag);
  const auto take_all = [&](auto known_terms) HWY_ATTR {
    const auto take = [&](std::int64_t at, std::size_t count) HWY_ATTR {
      auto largest = load(kTag, term(0) + at, count);
      const std::int64_t end = known_terms;
      HWY_UNROLL(2)
      for (std::int64_t i = 1; i < end; ++i) {
        if constexpr (std::is_same_v<T, float>) {
          largest = larger(largest, load(kTag, term(i) + at, count));
        } else {
          largest = hn::Max(largest, load(kTag, term(i) + at, count));
        }
      }
      store(largest, kTag, to + at, count);
    };
    std::int64_t at = 0;
    for (; at + kCount <= size; at += kCount) take(at, kCount);
    if (at < size) take(at, size - at);
  };
  // The usual sizes get loops of their own.
  if (terms == 2) return take_all(std::integral_constant<std::int64_t, 2>());
  if (terms == 3) return take_all(std::integral_constant<std::int64_t, 3>());
  take_all(terms);
}

template <class T>
HWY_FLATTEN void pool_row(const ImageLayer& layer, std::span<const std::byte* const> rows,
                          T* columns, gemm::Place place) {
  const auto [images, channels, down, across] = layer.window;
  take_maximum(
      std::ssize(rows), [&](std::int64_t i) { return reinterpret_cast<const T*>(rows[i]); },
      across.input * channels, columns);
  for (std::int64_t x = 0; x < across.output; ++x, place.target += place.pitch) {
    const std::int64_t first = std::max<std::int64_t>(across.start(x), 0);
    const std::int64_t end = std::min(across.start(x) + across.kernel, across.input);
    take_maximum(
        end - first, [&](std::int64_t i) { return columns + ((first + i) * channels); }, channels,
        reinterpret_cast<T*>(place.target));
  }
}

void pool_any_row(const ImageLayer& layer, std::span<const std::byte* const> rows,
                  std::byte* scratch, const gemm::Place& place) {
  if (layer.input_element_bytes == 1) {
    pool_row(layer, rows, reinterpret_cast<std::uint8_t*>(scratch), place);
  } else {
    pool_row(layer, rows, reinterpret_cast<float*>(scratch), place);
  }
}

/// `read(index, count)` gives the values from this element of the image on.
template <class Read>
HWY_INLINE void average(const ImageWindow& window, const Read& read, float* averages) {
  // Blocks stay in the cache for all channels, and their short sums lose little precision.
  constexpr std::int64_t kBlockPixels = 64;
  constexpr int kSums = 4;
  const std::int64_t pixels = window.vertical.input * window.horizontal.input;
  const std::int64_t channels = window.channels;
  const Floats share = splat(1 / static_cast<float>(pixels));
  for (std::int64_t first = 0; first < pixels; first += kBlockPixels) {
    const std::int64_t end = std::min(first + kBlockPixels, pixels);
    for_each_vector(channels, [&](std::size_t at, std::size_t count) HWY_ATTR {
      Floats sums[kSums] = {splat(0), splat(0), splat(0), splat(0)};
      std::int64_t pixel = first;
      for (; pixel + kSums <= end; pixel += kSums) {
        for_tile<1, kSums>([&](int, int i) HWY_ATTR {
          sums[i] = hn::Add(sums[i], read(((pixel + i) * channels) + at, count));
        });
      }
      for (; pixel < end; ++pixel) sums[0] = hn::Add(sums[0], read((pixel * channels) + at, count));
      const Floats sum = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
      const Floats before = first == 0 ? splat(0) : hn::Load(kFloatLanes, averages + at);
      hn::Store(hn::MulAdd(sum, share, before), kFloatLanes, averages + at);
    });
  }
}

HWY_FLATTEN void average_image(const ImageLayer& layer, const std::optional<Quantization>& input,
                               const std::byte* image, float* averages) {
  const auto* codes = reinterpret_cast<const std::uint8_t*>(image);
  const auto* values = reinterpret_cast<const float*>(image);
  if (input) {
    average(
        layer.window,
        [&](std::int64_t at, std::size_t count)
            HWY_ATTR { return dequantized(load(kByteLanes, codes + at, count), *input); },
        averages);
  } else {
    average(
        layer.window,
        [&](std::int64_t at, std::size_t count)
            HWY_ATTR { return load(kFloatLanes, values + at, count); },
        averages);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(pool_any_row);
HWY_EXPORT(average_image);

void pool_row_by_maximum(const ImageLayer& layer, std::span<const std::byte* const> rows,
                         std::byte* scratch, const gemm::Place& place) {
  INGOT_DISPATCH(pool_any_row)(layer, rows, scratch, place);
}

void average_pixels(const ImageLayer& layer, const std::optional<Quantization>& input,
                    const std::byte* image, float* averages) {
  INGOT_DISPATCH(average_image)(layer, input, image, averages);
}

}  // namespace ingot
#endif

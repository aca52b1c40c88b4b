// The kernels of an integer Winograd convolution, and their 36 products with a band's points.
#pragma once

#include <optional>

#include "runtime/kernels/convolution/winograd_int8/transforms.h"

namespace ingot::integer {

class WinogradWeights {
 public:
  /// Points take 8 times the memory of taps. For few squares it is quicker to make them from the
  /// taps in every run than to read them.
  enum class Form { Points, Taps };

  /// For s8 weights [maps, channels, 3, 3] with an even number of channels. Nothing if some data
  /// could make a sum reach kWinogradSumLimit.
  static std::optional<WinogradWeights> of(const Tensor& weights, Form form);

  /// The memory that `multiply` needs.
  std::size_t buffer_bytes() const;

  /// For the panel that starts at `map`. Each point holds [count, channels] and gets
  /// [count, panel_width()].
  void multiply(Strided<const std::int16_t> points, std::int64_t count, std::int64_t map,
                Strided<std::int32_t> products, std::byte* buffer) const;

 private:
  WinogradWeights(const Tensor& weights, Form form);

  Form form_;
  std::int64_t channels_;
  /// By panel: i16 [point][step][map][2], or s8 [step][tap][map][2].
  Tensor values_;
};

}  // namespace ingot::integer

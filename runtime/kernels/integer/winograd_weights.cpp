#include "runtime/kernels/integer/winograd_weights.h"

#include "runtime/kernels/integer/byte_loops.h"
#include "runtime/kernels/integer/panel_loops.h"

namespace ingot::integer {
namespace {

/// Two lines of points for a part of the channels, which stay in the first-level cache.
constexpr std::int64_t kBufferBytes = 24 * 1024;

/// [panel][step][tap][map][2]. Maps beyond the last are zero.
Tensor pack_taps(const Tensor& weights) {
  const std::int64_t maps = weights.shape()[0];
  const std::int64_t steps = weights.shape()[1] / 2;
  const std::int64_t width = panel_width();
  Tensor taps = Tensor::zeros(ElementType::I8, {ceil_divide(maps, width), steps, kTaps, width, 2});
  const std::int8_t* from = weights.values<std::int8_t>().data();
  for (std::int64_t map = 0; map < maps; ++map) {
    std::int8_t* to =
        &taps.mutable_bits<std::int8_t>()[((map / width * steps * kTaps * width) + (map % width)) *
                                          2];
    for (std::int64_t step = 0; step < steps; ++step, from += kTaps) {
      for (std::int64_t tap = 0; tap < kTaps; ++tap, ++from, to += 2 * width) {
        to[0] = from[0];
        to[1] = from[kTaps];
      }
    }
  }
  return taps;
}

Tensor to_points(const Tensor& taps) {
  const std::int64_t panels = taps.shape()[0];
  const std::int64_t steps = taps.shape()[1];
  const std::int64_t point_size = steps * panel_width() * 2;
  Tensor points = Tensor::uninitialized(ElementType::I16, {panels, kPoints, point_size});
  for (std::int64_t panel = 0; panel < panels; ++panel) {
    transform_kernels(&taps.bits<std::int8_t>()[panel * kTaps * point_size], steps,
                      &points.mutable_bits<std::int16_t>()[panel * kPoints * point_size]);
  }
  return points;
}

/// Whatever the zero point, a sum is within 255 times the weights of one sign.
bool sums_fit(const Tensor& weights) {
  const std::span<const std::int8_t> all = weights.values<std::int8_t>();
  const std::int64_t length = weights.size() / weights.shape()[0];
  for (std::int64_t start = 0; start < weights.size(); start += length) {
    if (UINT8_MAX * larger_signed_total(all.subspan(start, length)) >= kWinogradSumLimit)
      return false;
  }
  return true;
}

}  // namespace

std::optional<WinogradWeights> WinogradWeights::of(const Tensor& weights, Form form) {
  return sums_fit(weights) ? std::optional(WinogradWeights(weights, form)) : std::nullopt;
}

WinogradWeights::WinogradWeights(const Tensor& weights, Form form)
    : form_(form),
      channels_(weights.shape()[1]),
      values_(form == Form::Taps ? pack_taps(weights) : to_points(pack_taps(weights))) {}

std::size_t WinogradWeights::buffer_bytes() const { return form_ == Form::Taps ? kBufferBytes : 0; }

void WinogradWeights::multiply(Rows<const std::int16_t> points, std::int64_t count,
                               std::int64_t map, Rows<std::int32_t> products,
                               std::byte* buffer) const {
  const std::int64_t width = panel_width();
  const std::int64_t steps = channels_ / 2;
  const auto* const data = reinterpret_cast<const std::byte*>(points.first);
  PanelProduct product{.pairs_in_run = 0,
                       .steps = steps,
                       .data = {data, steps * kStepBytes},
                       .row_count = count,
                       .channels = kPoints * width,
                       .sums = {products.first, width},
                       .data_advance = 2 * points.stride,
                       .sums_advance = products.stride};
  if (form_ == Form::Points) {
    product.panels = values_.data() + (map * kPoints * steps * kStepBytes);
    multiply_panels(product);
    return;
  }
  const std::int64_t most_steps = kBufferBytes / (2 * kPatchSide * width * kStepBytes);
  const std::int64_t step_bytes = kTaps * width * 2;
  product.channels = kPatchSide * width;
  for (std::int64_t step = 0; step < steps; step += most_steps) {
    product.steps = std::min(most_steps, steps - step);
    const std::byte* taps = values_.data() + (((map / width * steps) + step) * step_bytes);
    product.upcoming = taps + (product.steps * step_bytes);
    product.upcoming_bytes = product.steps * step_bytes / kPoints;
    for (std::size_t pair = 0; pair < kLinePairs.size(); ++pair) {
      transform_kernel_lines(reinterpret_cast<const std::int8_t*>(taps), product.steps, pair,
                             reinterpret_cast<std::int16_t*>(buffer));
      product.panels = buffer;
      for (const std::int64_t line : kLinePairs.at(pair)) {
        product.data.first =
            data + (line * kPatchSide * product.data_advance) + (step * kStepBytes);
        product.sums.first = products[line * kPatchSide];
        if (step > 0) product.initial = {product.sums.first, width};
        multiply_panels(product);
        product.panels += product.channels * product.steps * kStepBytes;
        product.upcoming += kPatchSide * product.upcoming_bytes;
      }
    }
  }
  scale_products(products, count);
}

}  // namespace ingot::integer

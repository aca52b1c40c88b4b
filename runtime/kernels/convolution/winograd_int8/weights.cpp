#include "runtime/kernels/convolution/winograd_int8/weights.h"

#include "runtime/product/exact/byte_loops.h"
#include "runtime/product/tile.h"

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

void WinogradWeights::multiply(Strided<const std::int16_t> points, std::int64_t count,
                               std::int64_t map, Strided<std::int32_t> products,
                               std::byte* buffer) const {
  using gemm::kWordBytes;
  const std::int64_t width = panel_width();
  const std::int64_t steps = channels_ / 2;
  const Strided data{reinterpret_cast<const std::byte*>(points.data), 2 * points.stride};
  const Strided sums{reinterpret_cast<float*>(products.data), products.stride};
  const float* const words = values_.bits<float>().data();
  gemm::Run run{0, steps};
  gemm::Pass pass{.rows = {data.data, steps * kWordBytes, {&run, 1}},
                  .row_count = count,
                  .panel = {0, width, vectors_for(width), width},
                  .sums = {sums.data, width}};
  if (form_ == Form::Points) {
    pass.weights = words + (map * kPoints * steps);
    pass.upcoming = std::span(pass.weights + (steps * width), steps * width);
    gemm::run_batch(gemm::int16_tile(), pass, kPoints, data.stride, sums.stride);
    return;
  }
  const std::int64_t most_steps = kBufferBytes / (2 * kPatchSide * width * kWordBytes);
  const std::int64_t step_words = kTaps * width * 2 / kWordBytes;
  for (std::int64_t step = 0; step < steps; step += most_steps) {
    run = {step * kWordBytes, std::min(most_steps, steps - step)};
    const float* taps = words + (((map / width * steps) + step) * step_words);
    const std::int64_t fetched = run.words * step_words / kPoints;
    const float* upcoming = taps + (run.words * step_words);
    for (std::size_t pair = 0; pair < kLinePairs.size(); ++pair) {
      transform_kernel_lines(reinterpret_cast<const std::int8_t*>(taps), run.words, pair,
                             reinterpret_cast<std::int16_t*>(buffer));
      pass.weights = reinterpret_cast<const float*>(buffer);
      for (const std::int64_t line : kLinePairs.at(pair)) {
        pass.rows.data = data[line * kPatchSide];
        pass.sums.data = sums[line * kPatchSide];
        if (step > 0) pass.start = {pass.sums.data, width};
        pass.upcoming = std::span(upcoming, fetched);
        gemm::run_batch(gemm::int16_tile(), pass, kPatchSide, data.stride, sums.stride);
        pass.weights += kPatchSide * width * run.words;
        upcoming += kPatchSide * fetched;
      }
    }
  }
  scale_products(products, count);
}

}  // namespace ingot::integer

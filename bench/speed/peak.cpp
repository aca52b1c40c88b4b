#include "bench/speed/peak.h"

#include <hwy/nanobenchmark.h>

#include <algorithm>
#include <chrono>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/speed/peak.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Runs an independent chain for each of `sums`, and returns the number of multiply-adds.
template <class... Vectors>
HWY_INLINE double run_chains(Vectors... sums) {
  constexpr int kSteps = 1'000'000;
  const hn::ScalableTag<float> lanes;
  const auto half = hn::Set(lanes, static_cast<float>(hwy::Unpredictable1()) / 2);
  for (int step = 0; step < kSteps; ++step) ((sums = hn::MulAdd(sums, half, half)), ...);
  hwy::PreventElision((hn::GetLane(sums) + ...));
  return static_cast<double>(hn::Lanes(lanes) * sizeof...(sums)) * kSteps;
}

template <int... Starts>
HWY_INLINE double run_chains_from(std::integer_sequence<int, Starts...> /*starts*/) {
  return run_chains(hn::Set(hn::ScalableTag<float>(), Starts)...);
}

double multiply_and_add() {
  // Enough to hide the latency of two units, and few enough for 16 registers.
  constexpr int kChains = 12;
  return run_chains_from(std::make_integer_sequence<int, kChains>());
}

}  // namespace
}  // namespace ingot::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot::bench {

HWY_EXPORT(multiply_and_add);

double measure_peak() {
  using Clock = std::chrono::steady_clock;
  constexpr int kTries = 50;
  double peak = 0;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const Clock::time_point start = Clock::now();
    const double count = INGOT_DISPATCH(multiply_and_add)();
    peak = std::max(peak, count / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return peak;
}

}  // namespace ingot::bench
#endif

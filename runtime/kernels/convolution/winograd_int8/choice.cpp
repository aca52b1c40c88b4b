#include "runtime/kernels/convolution/winograd_int8/choice.h"

#include "ir/partial_sums.h"

namespace ingot::integer {
namespace {

using Form = WinogradWeights::Form;

// Costs are for two channels and one vector of maps, in the time of one step on i16. They are
// fitted to benchmarks with AVX2 on a core with two multipliers and three vector ports.

/// To transform a square's input, shared by the maps, and its output, shared by the channels.
constexpr double kPatchCost = 180;
constexpr double kSquareCost = 256;
/// To read the points from main memory, if they are too large to stay in a cache.
constexpr double kReadingCost = 480;
constexpr std::int64_t kCachedBytes = 512 * 1024;
/// To make the points from the taps, and the share that is lost by multiplying them in parts.
constexpr double kMakingCost = 90;
constexpr double kPartsLoss = 0.2;
/// Only multiplications take longer with one multiplier, so all else counts for this much less.
constexpr double kOneMultiplierDiscount = 2.0 / 3;
/// A smaller gain is within the error of these costs.
constexpr double kLeastGain = 1.05;

double real(std::int64_t number) { return static_cast<double>(number); }

/// A step on bytes covers four channels.
double direct_cost(const WinogradSizes& sizes, int pairs_in_run) {
  const double widening = pairs_in_run == 0 ? 0 : 1 / real(pairs_in_run);
  const double byte_step = 1 + (machine().has_one_multiplier ? widening : widening / 2);
  return real(sizes.pixels * kTaps) * (pairs_in_run == 0 ? 1 : byte_step / 2);
}

std::pair<double, Form> winograd_cost(const WinogradSizes& sizes) {
  const double discount = machine().has_one_multiplier ? kOneMultiplierDiscount : 1;
  const double products = real(sizes.squares * kPoints);
  const double transforms =
      discount * real(sizes.squares) *
      ((kPatchCost / real(sizes.maps)) + (kSquareCost / real(sizes.channels)));
  const bool is_cached = 2 * kPoints * sizes.channels * sizes.maps <= kCachedBytes;
  const double from_points = std::max(products, is_cached ? 0 : discount * kReadingCost);
  const double from_taps = products + (discount * (kMakingCost + (kPartsLoss * products)));
  return {transforms + std::min(from_points, from_taps),
          from_taps < from_points ? Form::Taps : Form::Points};
}

/// VNNI halves the time of the products but not of the rest, so only large layers gain.
bool gains_with_vnni(const WinogradSizes& sizes) {
  const bool mostly_inside = 4 * sizes.pixels >= 3 * sizes.squares * kSquareSide * kSquareSide;
  return mostly_inside && sizes.squares >= 36 && sizes.channels >= 128 && sizes.maps >= 64;
}

}  // namespace

std::optional<Form> choose_winograd(const WinogradSizes& sizes,
                                    const std::function<int()>& pairs_in_run) {
  if (machine().prefers_vnni() && gains_with_vnni(sizes)) return Form::Points;
  if (machine().has_vnni()) return std::nullopt;
  const auto [cost, form] = winograd_cost(sizes);
  // The direct product can end with half a panel.
  const double waste =
      real(round_up(sizes.maps, panel_width())) / real(round_up(sizes.maps, panel_width() / 2));
  const auto beats = [&](int pairs) {
    return kLeastGain * waste * cost < direct_cost(sizes, pairs);
  };
  if (beats(kMostPairsInRun) || (beats(0) && beats(pairs_in_run()))) return form;
  return std::nullopt;
}

}  // namespace ingot::integer

#include "compare/kinds/spectrum.h"

#include <bit>
#include <numbers>
#include <utility>

#include "ir/convert.h"
#include "ir/ops/signal/fft.h"

namespace ingot {
namespace {

constexpr double kMostLengthChange = 0.05;
constexpr std::int64_t kLongestFrame = 1024;
constexpr std::int64_t kHopsInFrame = 4;
/// Frames that are not aligned to the sample agree only in wider bands.
constexpr std::int64_t kBinsInShiftedBand = 16;

using Frames = std::vector<std::vector<float>>;

std::size_t time_axis(const Extents& shape) {
  std::size_t axis = shape.size() - 1;
  while (axis > 0 && shape[axis] == 1) --axis;
  return axis;
}

Frames magnitudes(std::span<const float> signal, std::int64_t frame, std::int64_t bins_in_band) {
  Fft fft(frame);
  std::vector<double> window;
  for (std::int64_t i = 0; i < frame; ++i)
    window.push_back(std::pow(std::sin(std::numbers::pi * (i + 0.5) / frame), 2));
  Frames frames;
  std::vector<Complex> values(frame);
  for (std::int64_t start = -frame / 2; start + (frame / 2) < std::ssize(signal);
       start += frame / kHopsInFrame) {
    for (std::int64_t i = 0; i < frame; ++i) {
      const bool is_inside = start + i >= 0 && start + i < std::ssize(signal);
      values[i] = is_inside && std::isfinite(signal[start + i]) ? window[i] * signal[start + i] : 0;
    }
    fft.forward(values);
    std::vector<double> powers((frame / 2 / bins_in_band) + 1);
    for (std::int64_t bin = 0; bin <= frame / 2; ++bin)
      powers[bin / bins_in_band] += std::norm(values[bin]);
    std::vector<float>& bands = frames.emplace_back();
    for (const double power : powers) bands.push_back(static_cast<float>(std::sqrt(power)));
  }
  return frames;
}

double squared_distance(const std::vector<float>& a, const std::vector<float>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(double{a[i]} - b[i], 2);
  return sum;
}

/// The least error over all ways to pair the frames in order (dynamic time warping), with none
/// more than `reach` frames from where stretching evenly would put it.
double warped_error(const Frames& expected, const Frames& found, std::int64_t reach) {
  // Entry j + 1 is the least error up to frame j of `found`.
  std::vector<double> before(found.size() + 1, HUGE_VAL);
  std::vector<double> now = before;
  before[0] = 0;
  std::int64_t stale = 0;
  for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
    const std::int64_t even = i * std::ssize(found) / std::ssize(expected);
    const std::int64_t first = std::max<std::int64_t>(even - reach, 0);
    std::fill(now.begin() + stale, now.begin() + first + 1, HUGE_VAL);
    for (std::int64_t j = first; j <= std::min(even + reach, std::ssize(found) - 1); ++j) {
      now[j + 1] =
          squared_distance(expected[i], found[j]) + std::min({before[j], before[j + 1], now[j]});
    }
    stale = std::max<std::int64_t>(first - 4, 0);
    std::swap(before, now);
  }
  return before.back();
}

PartSums compare_spectra(std::span<const float> reference, std::span<const float> candidate) {
  constexpr std::int64_t kMostReach = 256;
  const std::int64_t change = std::abs(std::ssize(reference) - std::ssize(candidate));
  const std::int64_t frame = std::clamp<std::int64_t>(
      static_cast<std::int64_t>(std::bit_floor(reference.size() / 2)), kHopsInFrame, kLongestFrame);
  const std::int64_t band = change > 0 ? kBinsInShiftedBand : 1;
  const Frames expected = magnitudes(reference, frame, band);
  const Frames found = magnitudes(candidate, frame, band);
  PartSums sums{.elements = 1};
  const std::vector<float> silence(expected.front().size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    sums.reference_power += squared_distance(expected[i], silence);
    if (change == 0) sums.error_power += squared_distance(expected[i], found[i]);
  }
  if (change > 0) {
    const std::int64_t reach = std::min((change * kHopsInFrame / frame) + kHopsInFrame, kMostReach);
    sums.error_power = warped_error(expected, found, reach);
  }
  return sums;
}

}  // namespace

bool SpectrumMeter::can_compare(const Tensor& reference, const Tensor& candidate) {
  if (reference.type() != candidate.type() || reference.rank() != candidate.rank() ||
      reference.rank() == 0 || reference.size() == 0) {
    return false;
  }
  const std::size_t axis = time_axis(reference.shape());
  Extents shape = reference.shape();
  const auto length = static_cast<double>(std::exchange(shape[axis], candidate.shape()[axis]));
  return shape == candidate.shape() &&
         std::abs(static_cast<double>(shape[axis]) - length) <= kMostLengthChange * length;
}

void SpectrumMeter::add(const Tensor& reference, const Tensor& candidate) {
  const std::vector<float> expected = to_vector<float>(reference);
  const std::vector<float> found = to_vector<float>(candidate);
  const std::size_t axis = time_axis(reference.shape());
  const std::int64_t length = reference.shape()[axis];
  const std::int64_t found_length = candidate.shape()[axis];
  for (std::int64_t row = 0; row < reference.size() / length; ++row) {
    signals_.push_back(compare_spectra(std::span(expected).subspan(row * length, length),
                                       std::span(found).subspan(row * found_length, found_length)));
  }
}

SignalFigures SpectrumMeter::result() const {
  PartSums all;
  SignalFigures figures;
  for (const PartSums& signal : signals_) all.add(signal);
  figures.spectral_db = all.fidelity().sqnr_db;
  for (const PartSums& signal : signals_) {
    // Silence is measured against the usual signal.
    const double power = signal.reference_power > 0
                             ? signal.reference_power
                             : all.reference_power / static_cast<double>(signals_.size());
    figures.least_spectral_db =
        std::min(figures.least_spectral_db, sqnr_of(power, signal.error_power));
  }
  return figures;
}

}  // namespace ingot

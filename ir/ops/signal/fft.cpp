#include "ir/ops/signal/fft.h"

#include <algorithm>
#include <bit>
#include <numbers>

namespace ingot {
namespace {

/// exp(-2 pi i * step / steps).
Complex root_of_unity(std::size_t step, std::size_t steps) {
  return std::polar(1.0,
                    -2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps));
}

}  // namespace

Fft::Fft(std::int64_t length) {
  const auto n = static_cast<std::size_t>(length);
  const std::size_t size = std::has_single_bit(n) ? n : std::bit_ceil((2 * n) - 1);
  twiddles_.resize(size / 2);
  for (std::size_t i = 0; i < twiddles_.size(); ++i) twiddles_[i] = root_of_unity(i, size);
  if (size == n) return;

  chirp_.resize(n);
  chirp_spectrum_.resize(size);
  padded_.resize(size);
  std::size_t square = 0;  // i * i modulo the chirp's period, so that the angle stays small.
  for (std::size_t i = 0; i < n; ++i) {
    chirp_[i] = root_of_unity(square, 2 * n);
    chirp_spectrum_[i] = chirp_spectrum_[(size - i) % size] =
        std::conj(chirp_[i]) / static_cast<double>(size);
    square = (square + (2 * i) + 1) % (2 * n);
  }
  forward_power_of_two(chirp_spectrum_);
}

void Fft::forward(std::span<Complex> signal) {
  if (chirp_.empty()) {
    forward_power_of_two(signal);
    return;
  }
  std::ranges::fill(padded_, 0);
  for (std::size_t i = 0; i < signal.size(); ++i) padded_[i] = signal[i] * chirp_[i];
  forward_power_of_two(padded_);
  // Between two conjugations, the forward transform is the inverse.
  for (std::size_t i = 0; i < padded_.size(); ++i) {
    padded_[i] = std::conj(padded_[i] * chirp_spectrum_[i]);
  }
  forward_power_of_two(padded_);
  for (std::size_t i = 0; i < signal.size(); ++i) signal[i] = std::conj(padded_[i]) * chirp_[i];
}

void Fft::inverse(std::span<Complex> signal) {
  for (Complex& value : signal) value = std::conj(value);
  forward(signal);
  for (Complex& value : signal) value = std::conj(value) / static_cast<double>(signal.size());
}

void Fft::forward_power_of_two(std::span<Complex> signal) const {
  const std::size_t size = signal.size();
  std::size_t reversed = 0;
  for (std::size_t i = 1; i < size; ++i) {
    std::size_t bit = size / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i < reversed) std::swap(signal[i], signal[reversed]);
  }
  for (std::size_t half = 1; half < size; half *= 2) {
    const std::size_t stride = size / (2 * half);
    for (std::size_t first = 0; first < size; first += 2 * half) {
      for (std::size_t i = 0; i < half; ++i) {
        const Complex odd = signal[first + half + i] * twiddles_[i * stride];
        signal[first + half + i] = signal[first + i] - odd;
        signal[first + i] += odd;
      }
    }
  }
}

}  // namespace ingot

// The discrete Fourier transform of any length in O(n log n).
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace ingot {

using Complex = std::complex<double>;

/// Prepared once for a length of at least 1, and applied to many signals.
class Fft {
 public:
  explicit Fft(std::int64_t length);

  /// In place, on a signal of the prepared length. Only the inverse divides by the length.
  void forward(std::span<Complex> signal);
  void inverse(std::span<Complex> signal);

 private:
  void forward_power_of_two(std::span<Complex> signal) const;

  std::vector<Complex> twiddles_;
  // Any other length is a convolution with a chirp, padded to a power of two (Bluestein).
  std::vector<Complex> chirp_;
  std::vector<Complex> chirp_spectrum_;
  std::vector<Complex> padded_;
};

}  // namespace ingot

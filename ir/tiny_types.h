// The codecs of the 8-bit and 4-bit floats, and of the 4-bit and 2-bit integers.
#pragma once

#include <array>
#include <string_view>

#include "ir/tensor.h"

namespace ingot {

/// How a number becomes a power of two. Nearest takes ties up.
enum class RoundMode { Up, Down, Nearest };

constexpr auto names_of(RoundMode /*mode*/) {
  return std::to_array<std::string_view>({"up", "down", "nearest"});
}

struct TinyFloatRules {
  /// Whether what is out of range becomes the nearest finite value, and not infinity or NaN.
  /// f4e2m1 has neither, so it always saturates.
  bool saturate = true;
  /// Only for f8e8m0. The other types round to nearest even.
  RoundMode round_mode = RoundMode::Up;
};

/// Fills an f32 tensor from one of kTinyFloats of the same size.
void decode_tiny_floats(const Tensor& source, Tensor& target);

/// Fills one of kTinyFloats from an f64 tensor of the same size.
void encode_tiny_floats(const Tensor& source, Tensor& target, TinyFloatRules rules);

/// Fills one of kTinyIntegers with the lowest bits of an i8 tensor of the same size.
void encode_tiny_integers(const Tensor& source, Tensor& target);

}  // namespace ingot

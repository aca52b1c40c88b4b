// Arithmetic on single elements as ONNX means it: integers wrap, and NaN is carried.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/error.h"

namespace ingot::arithmetic {

/// The type in which overflow is defined.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

inline constexpr auto kAdd = []<class T>(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
};
inline constexpr auto kSubtract = []<class T>(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
};
inline constexpr auto kMultiply = []<class T>(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
};
inline constexpr auto kNegate = []<class T>(T x) {
  return static_cast<T>(-static_cast<Wrapping<T>>(x));
};
inline constexpr auto kAbsolute = []<class T>(T x) {
  // Adding zero turns -0 into +0.
  return x < T{0} ? kNegate(x) : static_cast<T>(x + T{0});
};

/// Integers round towards zero.
inline constexpr auto kDivide = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    require(b != 0, "an integer is divided by zero");
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return kNegate(a);
  }
  return static_cast<T>(a / b);
};

inline constexpr auto kIsNan = []<class T>([[maybe_unused]] T x) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(x) != 0;
  return false;
};
inline constexpr auto kMinimum = []<class T>(T a, T b) { return b < a || kIsNan(b) ? b : a; };
inline constexpr auto kMaximum = []<class T>(T a, T b) { return b > a || kIsNan(b) ? b : a; };

}  // namespace ingot::arithmetic

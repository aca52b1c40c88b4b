#include <hwy/foreach_target.h>

#include <algorithm>
#include <limits>

#include "runtime/kernels/reduction/loops.h"
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using reduction::Block;
using reduction::Fold;

template <Fold Kind>
HWY_INLINE Floats identity() {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (Kind == Fold::Maximum || Kind == Fold::LogSumExp) return splat(-kInfinity);
  if (Kind == Fold::Minimum) return splat(kInfinity);
  return splat(Kind == Fold::Product ? 1 : 0);
}

HWY_NOINLINE Floats log_add_exp(Floats a, Floats b) {
  const Floats gap = hn::IfThenZeroElse(hn::Eq(a, b), hn::Abs(hn::Sub(a, b)));
  return hn::Add(larger(a, b), hn::Log1p(kFloatLanes, exp_of_negative(hn::Neg(gap))));
}

/// Joins two partial results.
template <Fold Kind>
HWY_INLINE Floats join(Floats a, Floats b) {
  if (Kind == Fold::Product) return hn::Mul(a, b);
  if (Kind == Fold::Minimum) return smaller(a, b);
  if (Kind == Fold::Maximum) return larger(a, b);
  return Kind == Fold::LogSumExp ? log_add_exp(a, b) : hn::Add(a, b);
}

/// Folds `count` vectors, `stride` apart, of which `width` lanes are read.
template <Fold Kind>
HWY_INLINE Floats fold_stretch(const float* x, std::size_t count, std::size_t stride,
                               std::size_t width) {
  const auto take = [&](Floats total, std::size_t i) HWY_ATTR __attribute__((always_inline)) {
    const Floats value = width == hn::Lanes(kFloatLanes)
                             ? hn::LoadU(kFloatLanes, x + (i * stride))
                             : hn::LoadNOr(identity<Kind>(), kFloatLanes, x + (i * stride), width);
    if (Kind == Fold::SumOfSquares) return hn::MulAdd(value, value, total);
    return join<Kind>(total, Kind == Fold::SumOfSizes ? hn::Abs(value) : value);
  };
  // Independent totals hide the latency of each step.
  Floats first = identity<Kind>();
  std::size_t i = 0;
  if (count >= 4) {
    Floats second = first;
    Floats third = first;
    Floats fourth = first;
    for (; i + 4 <= count; i += 4) {
      first = take(first, i);
      second = take(second, i + 1);
      third = take(third, i + 2);
      fourth = take(fourth, i + 3);
    }
    first = join<Kind>(join<Kind>(first, second), join<Kind>(third, fourth));
  }
  for (; i < count; ++i) first = take(first, i);
  return first;
}

/// Folds whole vectors that lie together. Halving keeps the rounding error from growing with their
/// number.
template <Fold Kind>
Floats fold_vectors(const float* x, std::size_t count) {
  constexpr std::size_t kLongestStretch = 256;
  const std::size_t lanes = hn::Lanes(kFloatLanes);
  if (count <= kLongestStretch) return fold_stretch<Kind>(x, count, lanes, lanes);
  const std::size_t half = count / 2;
  return join<Kind>(fold_vectors<Kind>(x, half),
                    fold_vectors<Kind>(x + (half * lanes), count - half));
}

template <Fold Kind>
HWY_INLINE float fold_row(const float* x, std::size_t size) {
  const std::size_t lanes = hn::Lanes(kFloatLanes);
  const std::size_t rest = size % lanes;
  Floats total = fold_vectors<Kind>(x, size / lanes);
  if (rest != 0) total = join<Kind>(total, fold_stretch<Kind>(x + size - rest, 1, 0, rest));
  HWY_UNROLL(4)
  for (std::size_t half = lanes / 2; half > 0; half /= 2) {
    total = join<Kind>(total, hn::SlideDownLanes(kFloatLanes, total, half));
  }
  return hn::GetLane(total);
}

/// Takes a band of rows at a time, so that memory is read nearly in order.
template <Fold Kind>
HWY_INLINE void fold_columns(const float* x, float* y, const Block& block) {
  // Tall bands when there are many rows, since each band's result is rounded into the total.
  const std::size_t band = std::max<std::size_t>(16, block.size / 1024);
  for (std::size_t row = 0; row < block.size; row += band) {
    const std::size_t rows = std::min(band, block.size - row);
    for_each_vector(block.columns, [&](std::size_t at, std::size_t n) HWY_ATTR {
      const Floats part = fold_stretch<Kind>(x + (row * block.inner) + at, rows, block.inner, n);
      store(row == 0 ? part : join<Kind>(load(kFloatLanes, y + at, n), part), kFloatLanes, y + at,
            n);
    });
  }
}

template <Fold Kind>
void fold_loop(const float* x, float* y, Block block) {
  for (std::size_t i = 0; i < block.outer; ++i, x += block.size * block.inner, y += block.inner) {
    if (block.inner == 1) {
      *y = fold_row<Kind>(x, block.size);
    } else {
      fold_columns<Kind>(x, y, block);
    }
  }
}

reduction::Loop choose_fold_loop(Fold fold) {
  switch (fold) {
    case Fold::Sum:
      return fold_loop<Fold::Sum>;
    case Fold::SumOfSizes:
      return fold_loop<Fold::SumOfSizes>;
    case Fold::SumOfSquares:
      return fold_loop<Fold::SumOfSquares>;
    case Fold::Product:
      return fold_loop<Fold::Product>;
    case Fold::Minimum:
      return fold_loop<Fold::Minimum>;
    case Fold::Maximum:
      return fold_loop<Fold::Maximum>;
    case Fold::LogSumExp:
      break;
  }
  return fold_loop<Fold::LogSumExp>;
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(choose_fold_loop);

reduction::Loop reduction::find_fold_loop(Fold fold) {
  return INGOT_DISPATCH(choose_fold_loop)(fold);
}

}  // namespace ingot
#endif

// Running sums and norms. They add in f64, so that long lines neither drift nor overflow.
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/kernels/reduction/loops.h"
#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using reduction::Block;

constexpr hn::ScalableTag<double> kWide;
constexpr hn::Rebind<float, decltype(kWide)> kNarrow;
constexpr std::size_t kWideLanes = hn::MaxLanes(kWide);
using Doubles = hn::Vec<decltype(kWide)>;

/// So many columns at a time keep their totals in the first-level cache.
constexpr std::size_t kLineStrip = 256;

HWY_INLINE Doubles widened(const float* from, std::size_t count) {
  return hn::PromoteTo(kWide, load(kNarrow, from, count));
}
HWY_INLINE void store_narrowed(Doubles values, float* to, std::size_t count) {
  store(hn::DemoteTo(kNarrow, values), kNarrow, to, count);
}

template <class Work>
HWY_INLINE void for_each_wide(std::size_t count, const Work& work) {
  std::size_t start = 0;
  for (; start + kWideLanes <= count; start += kWideLanes) work(start, kWideLanes);
  if (start < count) work(start, count - start);
}

/// Calls `work(offset, columns, totals)` for each strip of the block, with totals of zero.
template <class Work>
HWY_INLINE void for_each_strip(const Block& block, const Work& work) {
  HWY_ALIGN std::array<double, kLineStrip> totals;
  for (std::size_t outer = 0; outer < block.outer; ++outer) {
    for (std::size_t column = 0; column < block.columns; column += kLineStrip) {
      const std::size_t columns = std::min(kLineStrip, block.columns - column);
      for_each_wide(columns, [&](std::size_t i, std::size_t /*count*/)
                                 HWY_ATTR { hn::Store(hn::Zero(kWide), kWide, &totals[i]); });
      work((outer * block.size * block.inner) + column, columns, totals.data());
    }
  }
}

template <bool Exclusive, bool Reverse>
void running_sums(const float* x, float* y, Block block) {
  const auto place = [&](std::size_t i) {
    return (Reverse ? block.size - 1 - i : i) * block.inner;
  };
  for_each_strip(block, [&](std::size_t first, std::size_t columns, double* totals) HWY_ATTR {
    if (columns == 1) {
      double total = 0;
      for (std::size_t i = 0; i < block.size; ++i) {
        const double before = total;
        total += x[first + place(i)];
        y[first + place(i)] = static_cast<float>(Exclusive ? before : total);
      }
      return;
    }
    for (std::size_t i = 0; i < block.size; ++i) {
      const std::size_t row = first + place(i);
      for_each_wide(columns, [&](std::size_t column, std::size_t count) HWY_ATTR {
        const Doubles before = hn::Load(kWide, totals + column);
        const Doubles total = hn::Add(before, widened(x + row + column, count));
        hn::Store(total, kWide, totals + column);
        store_narrowed(Exclusive ? before : total, y + row + column, count);
      });
    }
  });
}

template <int P>
HWY_INLINE Doubles add_power(Doubles value, Doubles total) {
  return P == 1 ? hn::Add(hn::Abs(value), total) : hn::MulAdd(value, value, total);
}

/// One over the norm, and zero where that is zero.
template <int P>
HWY_INLINE Doubles factor_for(Doubles total) {
  return hn::IfThenZeroElse(hn::Eq(total, hn::Zero(kWide)),
                            hn::Div(hn::Set(kWide, 1), P == 1 ? total : hn::Sqrt(total)));
}

template <int P>
void normalize_row(const float* x, float* y, std::size_t size) {
  Doubles total = hn::Zero(kWide);
  for_each_wide(size, [&](std::size_t i, std::size_t count)
                          HWY_ATTR { total = add_power<P>(widened(x + i, count), total); });
  const Doubles factor = factor_for<P>(hn::SumOfLanes(kWide, total));
  for_each_wide(size, [&](std::size_t i, std::size_t count) HWY_ATTR {
    store_narrowed(hn::Mul(widened(x + i, count), factor), y + i, count);
  });
}

template <int P>
void normalize_lines(const float* x, float* y, Block block) {
  for_each_strip(block, [&](std::size_t first, std::size_t columns, double* totals) HWY_ATTR {
    if (block.inner == 1) {
      normalize_row<P>(x + first, y + first, block.size);
      return;
    }
    const std::size_t end = first + (block.size * block.inner);
    for (std::size_t row = first; row < end; row += block.inner) {
      for_each_wide(columns, [&](std::size_t i, std::size_t count) HWY_ATTR {
        hn::Store(add_power<P>(widened(x + row + i, count), hn::Load(kWide, totals + i)), kWide,
                  totals + i);
      });
    }
    for_each_wide(columns, [&](std::size_t i, std::size_t /*count*/) HWY_ATTR {
      hn::Store(factor_for<P>(hn::Load(kWide, totals + i)), kWide, totals + i);
    });
    for (std::size_t row = first; row < end; row += block.inner) {
      for_each_wide(columns, [&](std::size_t i, std::size_t count) HWY_ATTR {
        store_narrowed(hn::Mul(widened(x + row + i, count), hn::Load(kWide, totals + i)),
                       y + row + i, count);
      });
    }
  });
}

reduction::Loop running_sum_loop(bool exclusive, bool reverse) {
  if (exclusive) return reverse ? running_sums<true, true> : running_sums<true, false>;
  return reverse ? running_sums<false, true> : running_sums<false, false>;
}

reduction::Loop norm_loop(std::int64_t p) {
  return p == 1 ? normalize_lines<1> : normalize_lines<2>;
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(running_sum_loop);
HWY_EXPORT(norm_loop);

reduction::Loop reduction::find_running_sum_loop(bool exclusive, bool reverse) {
  return INGOT_DISPATCH(running_sum_loop)(exclusive, reverse);
}

reduction::Loop reduction::find_norm_loop(std::int64_t p) { return INGOT_DISPATCH(norm_loop)(p); }

}  // namespace ingot
#endif

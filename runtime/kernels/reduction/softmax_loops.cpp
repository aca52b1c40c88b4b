#include <hwy/foreach_target.h>

#include <array>
#include <limits>

#include "runtime/kernels/reduction/loops.h"
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using reduction::Block;

/// One line that lies together, and fills the lanes of several vectors.
struct Row {
  std::size_t size;

  template <class Work>
  HWY_INLINE void for_each(const Work& work) const {
    for_each_vector(size, work);
  }
  HWY_INLINE static Floats largest(Floats lanes) { return hn::MaxOfLanes(kFloatLanes, lanes); }
  HWY_INLINE static Floats sum(Floats lanes) { return hn::SumOfLanes(kFloatLanes, lanes); }
};

/// Neighbouring lines, one in each of `width` lanes.
struct Columns {
  std::size_t size;
  std::size_t stride;
  std::size_t width;

  template <class Work>
  HWY_INLINE void for_each(const Work& work) const {
    for (std::size_t i = 0; i < size; ++i) work(i * stride, width);
  }
  HWY_INLINE static Floats largest(Floats lanes) { return lanes; }
  HWY_INLINE static Floats sum(Floats lanes) { return lanes; }
};

/// A NaN, or a largest value that is infinite, makes the sum NaN and so the whole line.
template <bool Logarithmic, class Lines>
HWY_INLINE void normalize_lines(const float* x, float* y, const Lines lines) {
  const Floats nothing = splat(-std::numeric_limits<float>::infinity());
  const auto read = [&](std::size_t at, std::size_t n) HWY_ATTR {
    return n == hn::Lanes(kFloatLanes) ? hn::LoadU(kFloatLanes, x + at)
                                       : hn::LoadNOr(nothing, kFloatLanes, x + at, n);
  };
  Floats largest = nothing;
  lines.for_each([&](std::size_t at, std::size_t n)
                     HWY_ATTR { largest = hn::Max(largest, read(at, n)); });
  largest = Lines::largest(largest);

  // Compensated, because a vocabulary's many small terms would vanish beside the largest one.
  Floats sum = splat(0);
  Floats excess = splat(0);
  lines.for_each([&](std::size_t at, std::size_t n) HWY_ATTR {
    const Floats power = exp_of_negative(hn::Sub(read(at, n), largest));
    if (!Logarithmic) store(power, kFloatLanes, y + at, n);
    const Floats term = hn::Sub(power, excess);
    const Floats next = hn::Add(sum, term);
    excess = hn::Sub(hn::Sub(next, sum), term);
    sum = next;
  });
  sum = Lines::sum(sum);

  if constexpr (Logarithmic) {
    const Floats offset = hn::IfThenElse(hn::IsNaN(sum), sum, hn::Log(kFloatLanes, sum));
    lines.for_each([&](std::size_t at, std::size_t n) HWY_ATTR {
      store(hn::Sub(hn::Sub(read(at, n), largest), offset), kFloatLanes, y + at, n);
    });
  } else {
    const Floats scale = hn::Div(splat(1), sum);
    lines.for_each([&](std::size_t at, std::size_t n) HWY_ATTR {
      store(hn::Mul(load(kFloatLanes, y + at, n), scale), kFloatLanes, y + at, n);
    });
  }
}

/// Rows up to this size, such as a detector's few classes, would leave most lanes idle.
constexpr std::size_t kShortRow = 8;

/// Turns a vector's worth of rows into columns, and back.
template <bool Logarithmic>
HWY_INLINE void normalize_short_rows(const float* x, float* y, std::size_t rows, std::size_t size) {
  const std::size_t lanes = hn::Lanes(kFloatLanes);
  HWY_ALIGN std::array<float, kShortRow * hn::MaxLanes(kFloatLanes)> columns{};
  for_each_vector(rows, [&](std::size_t first, std::size_t count) HWY_ATTR {
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t row = 0; row < count; ++row)
        columns[(i * lanes) + row] = x[((first + row) * size) + i];
    }
    normalize_lines<Logarithmic>(columns.data(), columns.data(), Columns{size, lanes, lanes});
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t row = 0; row < count; ++row)
        y[((first + row) * size) + i] = columns[(i * lanes) + row];
    }
  });
}

template <bool Logarithmic>
HWY_FLATTEN void softmax_loop(const float* x, float* y, Block block) {
  if (block.inner == 1 && block.size <= kShortRow) {
    normalize_short_rows<Logarithmic>(x, y, block.outer, block.size);
    return;
  }
  const std::size_t step = block.size * block.inner;
  for (std::size_t i = 0; i < block.outer; ++i, x += step, y += step) {
    if (block.inner == 1) {
      normalize_lines<Logarithmic>(x, y, Row{block.size});
      continue;
    }
    for_each_vector(block.columns, [&](std::size_t at, std::size_t n) HWY_ATTR {
      normalize_lines<Logarithmic>(x + at, y + at, Columns{block.size, block.inner, n});
    });
  }
}

reduction::Loop choose_softmax_loop(bool logarithmic) {
  return logarithmic ? softmax_loop<true> : softmax_loop<false>;
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(choose_softmax_loop);

reduction::Loop reduction::find_softmax_loop(bool logarithmic) {
  return INGOT_DISPATCH(choose_softmax_loop)(logarithmic);
}

}  // namespace ingot
#endif

#include "runtime/kernels/attention/loops.h"

#include <hwy/foreach_target.h>

#include <cmath>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using attention::Extent;
using attention::OperandRow;

/// A cache comes from memory, and the CPU's own prefetching stops at each page.
HWY_INLINE void prefetch_later_row(Strided<const float> rows, std::int64_t row, std::int64_t at) {
  constexpr std::int64_t kAhead = 16;
  __builtin_prefetch(rows[row + kAhead] + at);
}

/// With a `Count` of all lanes, lane i is the sum of the lanes of `part(i)`.
template <int Count, class Part>
HWY_INLINE Floats sums_of_lanes(const Part& part, int first = 0) {
  if constexpr (Count == 1) {
    return part(first);
  } else {
    const Floats low = sums_of_lanes<Count / 2>(part, first);
    const Floats high = sums_of_lanes<Count / 2>(part, first + (Count / 2));
    return hn::Add(hn::ConcatEven(kFloatLanes, high, low), hn::ConcatOdd(kFloatLanes, high, low));
  }
}

/// A vector's worth of keys stays in the first-level cache for all rows.
HWY_FLATTEN void multiply_transposed(Strided<const float> left, Strided<const float> right,
                                     Strided<float> result, Extent size, std::int64_t depth,
                                     float scale) {
  for (std::int64_t column = 0; column < size.columns; column += kLanes) {
    std::array<const float*, kLanes> keys{};
    for (int i = 0; i < kLanes; ++i) keys[i] = right[std::min(column + i, size.columns - 1)];
    for (std::int64_t row = 0; row < size.rows; ++row) {
      std::array<Floats, kLanes> sums;
      sums.fill(splat(0));
      for_each_vector(depth, [&](std::int64_t at, std::size_t n) HWY_ATTR {
        const Floats query = load(kFloatLanes, left[row] + at, n);
        HWY_UNROLL(16)
        for (int i = 0; i < kLanes; ++i) {
          if (row == 0) prefetch_later_row({keys[i], right.stride}, 0, at);
          sums[i] = hn::MulAdd(query, load(kFloatLanes, keys[i] + at, n), sums[i]);
        }
      });
      const Floats scores = sums_of_lanes<kLanes>([&](int i) HWY_ATTR { return sums[i]; });
      hn::StoreU(hn::Mul(scores, splat(scale)), kFloatLanes, result[row] + column);
    }
  }
}

/// So does a stretch of the values.
HWY_FLATTEN void add_weighted(Strided<const float> left, Strided<const float> right,
                              Strided<float> result, Extent size, std::int64_t width) {
  constexpr std::int64_t kStretch = 16;
  for (std::int64_t first = 0; first < size.columns; first += kStretch) {
    const auto add = [&]<int Vectors>(std::int64_t row, std::int64_t at, std::size_t n) HWY_ATTR {
      std::array<Floats, Vectors> sums;
      HWY_UNROLL(4)
      for (int v = 0; v < Vectors; ++v)
        sums[v] = first > 0 ? hn::Load(kFloatLanes, result[row] + at + (v * kLanes)) : splat(0);
      for (std::int64_t k = first; k < std::min(first + kStretch, size.columns); ++k) {
        HWY_UNROLL(4)
        for (int v = 0; v < Vectors; ++v) {
          if (row == 0) prefetch_later_row(right, k, at + (v * kLanes));
          sums[v] = hn::MulAdd(splat(left[row][k]),
                               load(kFloatLanes, right[k] + at + (v * kLanes), n), sums[v]);
        }
      }
      HWY_UNROLL(4)
      for (int v = 0; v < Vectors; ++v)
        hn::Store(sums[v], kFloatLanes, result[row] + at + (v * kLanes));
    };
    for (std::int64_t row = 0; row < size.rows; ++row) {
      std::int64_t at = 0;
      for (; at + (4 * kLanes) <= width; at += 4 * kLanes)
        add.template operator()<4>(row, at, kLanes);
      for (; at < width; at += kLanes)
        add.template operator()<1>(row, at, std::min(kLanes, width - at));
    }
  }
}

/// Replaces each score with `function(score, operand)`. Booleans arrive as 0 and 1.
template <class Element, class Function>
HWY_INLINE void combine(OperandRow operand, float* scores, std::int64_t count,
                        const Function& function) {
  const auto* values = reinterpret_cast<const Element*>(operand.data);
  const Floats first = splat(values[0]);
  for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
    Floats other = first;
    if (!operand.is_uniform) {
      if constexpr (std::is_same_v<Element, float>) {
        other = load(kFloatLanes, values + at, n);
      } else {
        other = hn::ConvertTo(kFloatLanes,
                              hn::PromoteTo(kIntegerLanes, load(kByteLanes, values + at, n)));
      }
    }
    hn::StoreU(function(hn::LoadU(kFloatLanes, scores + at), other), kFloatLanes, scores + at);
  });
}

void apply_step(ScoreStep step, OperandRow operand, float* scores, std::int64_t count) {
  const auto arithmetic = [&](const auto& function)
                              HWY_ATTR { combine<float>(operand, scores, count, function); };
  switch (step.kind) {
    case ScoreStep::Kind::Add:
      return arithmetic([](Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); });
    case ScoreStep::Kind::Subtract:
      return arithmetic([](Floats a, Floats b) HWY_ATTR { return hn::Sub(a, b); });
    case ScoreStep::Kind::Multiply:
      return arithmetic([](Floats a, Floats b) HWY_ATTR { return hn::Mul(a, b); });
    case ScoreStep::Kind::Divide:
      return arithmetic([](Floats a, Floats b) HWY_ATTR { return hn::Div(a, b); });
    case ScoreStep::Kind::Keep:
      return combine<std::uint8_t>(operand, scores, count, [&](Floats a, Floats b) HWY_ATTR {
        return hn::IfThenElse(hn::Eq(b, splat(0)), splat(step.fill), a);
      });
    case ScoreStep::Kind::Hide:
      return combine<std::uint8_t>(operand, scores, count, [&](Floats a, Floats b) HWY_ATTR {
        return hn::IfThenElse(hn::Eq(b, splat(0)), a, splat(step.fill));
      });
    case ScoreStep::Kind::Tanh:
      for (std::int64_t at = 0; at < count; at += kLanes) {
        const Floats score = hn::LoadU(kFloatLanes, scores + at);
        hn::StoreU(hyperbolic_tangent(score), kFloatLanes, scores + at);
      }
  }
}

/// Replaces a row with `read(start, lanes)`, and fills its last vector up with -inf.
template <class Read>
HWY_INLINE float rewrite_and_find_largest(float* scores, std::int64_t count, const Read& read) {
  const auto rewrite = [&](std::int64_t at, Floats values) HWY_ATTR {
    hn::Store(values, kFloatLanes, scores + at);
    return values;
  };
  Floats largest = splat(-INFINITY);
  std::int64_t at = 0;
  // Taking the larger of a pair first halves the chain of dependent steps.
  for (; at + (2 * kLanes) <= count; at += 2 * kLanes) {
    largest = hn::Max(largest, hn::Max(rewrite(at, read(at, kLanes)),
                                       rewrite(at + kLanes, read(at + kLanes, kLanes))));
  }
  for (; at < count; at += kLanes) {
    const std::size_t n = std::min(kLanes, count - at);
    const Floats values = hn::IfThenElse(hn::FirstN(kFloatLanes, n), read(at, n), splat(-INFINITY));
    largest = hn::Max(largest, rewrite(at, values));
  }
  return hn::ReduceMax(kFloatLanes, largest);
}

HWY_FLATTEN void exponentiate(Strided<float> scores, Strided<const float> mask, Extent size,
                              float* totals) {
  // Rows are short, so one pass over all of them lets their reductions overlap.
  for (std::int64_t row = 0; row < size.rows; ++row) {
    float* const own = scores[row];
    const auto plain = [=](std::int64_t at, std::size_t /*n*/)
                           HWY_ATTR { return hn::Load(kFloatLanes, own + at); };
    const auto masked = [=](std::int64_t at, std::size_t n) HWY_ATTR {
      return hn::Add(plain(at, n), load(kFloatLanes, mask[row] + at, n));
    };
    totals[row] = mask.data != nullptr ? rewrite_and_find_largest(own, size.columns, masked)
                                       : rewrite_and_find_largest(own, size.columns, plain);
  }
  // Weights below exp(-60) add nothing in f32, but their subnormal products would be very slow.
  const Floats negligible = splat(-60);
  for (std::int64_t row = 0; row < size.rows; ++row) {
    float* const own = scores[row];
    const Floats largest = splat(totals[row]);
    Floats sum = splat(0);
    for (std::int64_t at = 0; at < size.columns; at += kLanes) {
      const Floats exponent = hn::Sub(hn::Load(kFloatLanes, own + at), largest);
      const Floats power = hn::IfThenZeroElse(hn::Lt(exponent, negligible),
                                              power_of_two(exponent, std::numbers::log2e_v<float>));
      hn::Store(power, kFloatLanes, own + at);
      sum = hn::Add(sum, power);
    }
    totals[row] = hn::ReduceSum(kFloatLanes, sum);
  }
}

HWY_FLATTEN bool are_strong(Strided<const float> sums, const float* totals, Extent size,
                            float least) {
  bool all = true;
  for (std::int64_t row = 0; row < size.rows; ++row) {
    Floats squares = splat(0);
    for (std::int64_t at = 0; at < size.columns; at += kLanes) {
      const Floats sum = hn::Load(kFloatLanes, sums[row] + at);
      squares = hn::MulAdd(sum, sum, squares);
    }
    // One lane is mostly enough, which spares the reduction.
    const float needed = least * totals[row];
    all = all && (!hn::AllFalse(kFloatLanes, hn::Ge(squares, splat(needed))) ||
                  hn::ReduceSum(kFloatLanes, squares) >= needed);
  }
  return all;
}

HWY_FLATTEN bool has_finite_rows(Strided<const float> values, Extent size) {
  // x - x has no bits set, unless it is NaN.
  Floats bits = splat(0);
  for (std::int64_t row = 0; row < size.rows; ++row) {
    for_each_vector(size.columns, [&](std::size_t at, std::size_t n) HWY_ATTR {
      const Floats x = load(kFloatLanes, values[row] + at, n);
      bits = hn::Or(bits, hn::Sub(x, x));
    });
  }
  return hn::AllFalse(kFloatLanes, hn::IsNaN(bits));
}

HWY_FLATTEN void write_reals(Strided<const float> sums, const float* totals, Extent size,
                             Strided<float> result) {
  for (std::int64_t row = 0; row < size.rows; ++row) {
    const Floats factor = splat(1 / totals[row]);
    for_each_vector(size.columns, [&](std::size_t at, std::size_t n) HWY_ATTR {
      store(hn::Mul(hn::Load(kFloatLanes, sums[row] + at), factor), kFloatLanes, result[row] + at,
            n);
    });
  }
}

HWY_FLATTEN void write_result_codes(Strided<const float> sums, const float* totals, Extent size,
                                    Quantization quantization, Strided<std::uint8_t> result) {
  for (std::int64_t row = 0; row < size.rows; ++row) {
    const Floats factor = splat(1 / (totals[row] * quantization.scale));
    write_codes(result[row], size.columns, quantization.zero_point,
                [&](std::size_t at, std::size_t /*n*/)
                    HWY_ATTR { return hn::Mul(hn::Load(kFloatLanes, sums[row] + at), factor); });
  }
}

attention::Loops attention_loops() {
  return {multiply_transposed, add_weighted,    apply_step,  exponentiate,
          are_strong,          has_finite_rows, write_reals, write_result_codes};
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(attention_loops);

attention::Loops attention::find_loops() { return INGOT_DISPATCH(attention_loops)(); }

}  // namespace ingot
#endif

#include "runtime/kernels/attention/loops.h"

#include <hwy/foreach_target.h>

#include <cmath>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/kernels/vector/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using attention::Extent;
using attention::OperandRow;
using attention::ProductSize;
using attention::Rows;

/// Six rows of this many sums fill three quarters of the registers.
constexpr int kPanelVectors = kLanes >= 16 ? 4 : 2;
constexpr std::int64_t kPanelWidth = kPanelVectors * kLanes;

/// A product with some rows of one panel.
struct Band {
  Rows<const float> left;
  Rows<const float> right;
  Rows<float> result;
  std::int64_t depth;  ///< At least 1.
  float scale;         ///< Of the whole sum, with what it accumulates.
  bool accumulates;
};

/// Not inlined, so that no value of the caller's loop takes a register from the tile.
template <int Height, int Vectors>
HWY_NOINLINE void multiply_tile(const Band& band, std::int64_t row) {
  const Rows<const float> left{band.left[row], band.left.stride};
  const Rows<float> result{band.result[row], band.result.stride};
  const auto target = [&](int i) { return result[i / Vectors] + (i % Vectors * kLanes); };
  Floats sums[Height * Vectors];
  if (band.accumulates) {
    HWY_UNROLL(24)
    for (int i = 0; i < Height * Vectors; ++i) sums[i] = hn::LoadU(kFloatLanes, target(i));
  } else {
    HWY_UNROLL(24)
    for (int i = 0; i < Height * Vectors; ++i) sums[i] = splat(0);
  }
  std::int64_t k = 0;
  do {
    HWY_UNROLL(24)
    for (int i = 0; i < Height * Vectors; ++i) {
      sums[i] = hn::MulAdd(splat(left[i / Vectors][k]),
                           hn::LoadU(kFloatLanes, band.right[k] + (i % Vectors * kLanes)), sums[i]);
    }
  } while (++k < band.depth);
  const Floats scale = splat(band.scale);
  HWY_UNROLL(24)
  for (int i = 0; i < Height * Vectors; ++i)
    hn::StoreU(hn::Mul(sums[i], scale), kFloatLanes, target(i));
}

template <int Vectors>
HWY_INLINE void multiply_band(const Band& band, std::int64_t rows, std::int64_t columns) {
  if constexpr (Vectors > 1) {
    if (columns <= (Vectors - 1) * kLanes) return multiply_band<Vectors - 1>(band, rows, columns);
  }
  std::int64_t row = 0;
  // A narrow tile needs more rows to keep enough sums in flight.
  if constexpr (2 * Vectors <= kPanelVectors) {
    for (; row + 8 <= rows; row += 8) multiply_tile<8, Vectors>(band, row);
  }
  for (; row + 6 <= rows; row += 6) multiply_tile<6, Vectors>(band, row);
  for (; row + 4 <= rows; row += 4) multiply_tile<4, Vectors>(band, row);
  for (; row + 2 <= rows; row += 2) multiply_tile<2, Vectors>(band, row);
  if (row < rows) multiply_tile<1, Vectors>(band, row);
}

void multiply(Rows<const float> left, attention::Panels right, Rows<float> result, ProductSize size,
              float scale) {
  // 16 KiB of a panel stay in the first-level cache while all rows visit them.
  constexpr std::int64_t kBandDepth = 4096 / kPanelWidth;
  for (std::int64_t column = 0; column < size.columns; column += kPanelWidth) {
    for (std::int64_t k = 0; k < size.depth; k += kBandDepth) {
      const Band band{
          {left.data + k, left.stride},
          {right.first[k] + (column / kPanelWidth * right.panel_stride), right.first.stride},
          {result.data + column, result.stride},
          std::min(kBandDepth, size.depth - k),
          k + kBandDepth < size.depth ? 1 : scale,
          k > 0};
      multiply_band<kPanelVectors>(band, size.rows, size.columns - column);
    }
  }
}

void multiply_transposed(Rows<const float> left, Rows<const float> right, Rows<float> result,
                         ProductSize size, float scale) {
  for (std::int64_t column = 0; column < size.columns; ++column) {
    for (std::int64_t row = 0; row < size.rows; ++row) {
      Floats sum = splat(0);
      for_each_vector(size.depth, [&](std::size_t at, std::size_t n) HWY_ATTR {
        sum = hn::MulAdd(load(kFloatLanes, left[row] + at, n),
                         load(kFloatLanes, right[column] + at, n), sum);
      });
      result[row][column] = scale * hn::ReduceSum(kFloatLanes, sum);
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

HWY_FLATTEN void exponentiate(Rows<float> scores, Rows<const float> mask, Extent size,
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

HWY_FLATTEN void write_reals(Rows<const float> sums, const float* totals, Extent size,
                             Rows<float> result) {
  for (std::int64_t row = 0; row < size.rows; ++row) {
    const Floats factor = splat(1 / totals[row]);
    for_each_vector(size.columns, [&](std::size_t at, std::size_t n) HWY_ATTR {
      store(hn::Mul(hn::Load(kFloatLanes, sums[row] + at), factor), kFloatLanes, result[row] + at,
            n);
    });
  }
}

HWY_FLATTEN void write_result_codes(Rows<const float> sums, const float* totals, Extent size,
                                    Quantization quantization, Rows<std::uint8_t> result) {
  for (std::int64_t row = 0; row < size.rows; ++row) {
    const Floats factor = splat(1 / (totals[row] * quantization.scale));
    write_codes(result[row], size.columns, quantization.zero_point,
                [&](std::size_t at, std::size_t /*n*/)
                    HWY_ATTR { return hn::Mul(hn::Load(kFloatLanes, sums[row] + at), factor); });
  }
}

attention::Loops attention_loops() {
  return {kLanes,     kPanelWidth,  multiply,    multiply_transposed,
          apply_step, exponentiate, write_reals, write_result_codes};
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/kernels/dispatch.h"

namespace ingot {

HWY_EXPORT(attention_loops);

attention::Loops attention::find_loops() { return INGOT_DISPATCH(attention_loops)(); }

}  // namespace ingot
#endif

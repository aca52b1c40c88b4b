#include "runtime/kernels/attention/loops.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/attention/loops.cpp"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/kernels/vector/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using attention::OperandRow;
using attention::ProductSize;
using attention::Rows;

constexpr std::int64_t kLanes = hn::MaxLanes(kFloatLanes);

/// Six rows of this many sums fill three quarters of the registers.
constexpr int kPanelVectors = kLanes >= 16 ? 4 : 2;
constexpr std::int64_t kPanelWidth = kPanelVectors * kLanes;

/// A product with some rows of one panel.
struct Band {
  Rows<const float> left;
  Rows<const float> right;
  Rows<float> result;
  std::int64_t depth;
  float scale;
  bool accumulates;
};

template <int Height, int Vectors>
HWY_INLINE void multiply_tile(const Band band, std::int64_t row) {
  Floats sums[Height * Vectors];
#pragma GCC unroll 24
  for (int i = 0; i < Height * Vectors; ++i) sums[i] = splat(0);
  for (std::int64_t k = 0; k < band.depth; ++k) {
#pragma GCC unroll 24
    for (int i = 0; i < Height * Vectors; ++i) {
      sums[i] = hn::MulAdd(splat(band.left[row + (i / Vectors)][k]),
                           hn::LoadU(kFloatLanes, band.right[k] + (i % Vectors * kLanes)), sums[i]);
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < Height * Vectors; ++i) {
    float* target = band.result[row + (i / Vectors)] + (i % Vectors * kLanes);
    const Floats earlier = band.accumulates ? hn::LoadU(kFloatLanes, target) : splat(0);
    hn::StoreU(hn::MulAdd(sums[i], splat(band.scale), earlier), kFloatLanes, target);
  }
}

template <int Vectors>
HWY_NOINLINE void multiply_band(const Band& band, std::int64_t rows, std::int64_t columns) {
  if constexpr (Vectors > 1) {
    if (columns <= (Vectors - 1) * kLanes) return multiply_band<Vectors - 1>(band, rows, columns);
  }
  std::int64_t row = 0;
  for (; row + 6 <= rows; row += 6) multiply_tile<6, Vectors>(band, row);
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
          scale,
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
        hn::StoreU(hn::Tanh(kFloatLanes, score), kFloatLanes, scores + at);
      }
  }
}

float exponentiate(float* scores, std::int64_t count) {
  for (; count % kLanes != 0; ++count) scores[count] = -INFINITY;
  Floats largest = splat(-INFINITY);
  for (std::int64_t at = 0; at < count; at += kLanes) {
    largest = hn::Max(largest, hn::LoadU(kFloatLanes, scores + at));
  }
  largest = hn::MaxOfLanes(kFloatLanes, largest);
  // Weights below exp(-60) add nothing in f32, but their subnormal products would be very slow.
  const Floats negligible = splat(-60);
  Floats sum = splat(0);
  for (std::int64_t at = 0; at < count; at += kLanes) {
    const Floats exponent = hn::Sub(hn::LoadU(kFloatLanes, scores + at), largest);
    const Floats power =
        hn::IfThenZeroElse(hn::Lt(exponent, negligible), exp_of_negative(exponent));
    hn::StoreU(power, kFloatLanes, scores + at);
    sum = hn::Add(sum, power);
  }
  return count > 0 ? hn::ReduceSum(kFloatLanes, sum) : NAN;
}

void copy_scaled(const float* from, float scale, float* to, std::int64_t count) {
  for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
    store(hn::Mul(load(kFloatLanes, from + at, n), splat(scale)), kFloatLanes, to + at, n);
  });
}

void quantize_scaled(const float* from, float scale, Quantization quantization, std::uint8_t* to,
                     std::int64_t count) {
  const Floats factor = splat(scale / quantization.scale);
  write_codes(to, count, quantization.zero_point, [&](std::size_t at, std::size_t n) HWY_ATTR {
    // A row of NaN gets the lowest code, as it does from QuantizeLinear.
    const Floats steps = hn::Mul(load(kFloatLanes, from + at, n), factor);
    return hn::IfThenElse(hn::IsNaN(steps), splat(-UINT8_MAX), steps);
  });
}

attention::Loops attention_loops() {
  return {kLanes,     kPanelWidth,  multiply,    multiply_transposed,
          apply_step, exponentiate, copy_scaled, quantize_scaled};
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ingot {

HWY_EXPORT(attention_loops);

attention::Loops attention::find_loops() { return HWY_DYNAMIC_DISPATCH(attention_loops)(); }

}  // namespace ingot
#endif

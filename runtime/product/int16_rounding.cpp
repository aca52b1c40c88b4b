#include "runtime/product/int16_rounding.h"

#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include "runtime/product/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using gemm::int16_words;

constexpr hn::Repartition<std::int16_t, Lanes> kShortLanes;
constexpr hn::Full128<float> kFourFloats;

/// The sums of each of four vectors' lanes. One chain of shuffles serves them all.
HWY_INLINE auto totals_of(const Floats (&x)[4]) {
  const hn::Repartition<double, Lanes> pairs;
  const auto two = [&](int i) HWY_ATTR {
    return hn::BitCast(pairs, hn::Add(hn::InterleaveLower(kFloatLanes, x[i], x[i + 1]),
                                      hn::InterleaveUpper(kFloatLanes, x[i], x[i + 1])));
  };
  const Floats four = hn::Add(hn::BitCast(kFloatLanes, hn::InterleaveLower(pairs, two(0), two(2))),
                              hn::BitCast(kFloatLanes, hn::InterleaveUpper(pairs, two(0), two(2))));
  const auto fold = [](auto vector) HWY_ATTR {
    const hn::Half<hn::DFromV<decltype(vector)>> half;
    if constexpr (sizeof(vector) > sizeof(hn::Vec<decltype(kFourFloats)>)) {
      return hn::Add(hn::LowerHalf(half, vector), hn::UpperHalf(half, vector));
    } else {
      return vector;
    }
  };
  return fold(fold(four));
}

template <class Tag>
HWY_INLINE auto is_scalable(Tag tag, hn::Vec<Tag> squares) {
  return hn::And(hn::Ge(squares, hn::Set(tag, kInt16LeastScaled * kInt16LeastScaled)),
                 hn::Le(squares, hn::Set(tag, kInt16MostScaled * kInt16MostScaled)));
}

HWY_INLINE bool is_zero_block(const float* values, std::int64_t count) {
  Floats any = splat(0);
  for_each_vector(count, [&](std::size_t at, std::size_t n)
                             HWY_ATTR { any = hn::Or(any, load(kFloatLanes, values + at, n)); });
  return hn::AllTrue(kFloatLanes, hn::Eq(any, splat(0)));
}

HWY_INLINE void write_block(const float* values, std::int64_t count, float factor, std::byte* to) {
  const auto codes = [&](Floats low, Floats high) HWY_ATTR {
    const auto whole = [&](Floats x) HWY_ATTR {
      return hn::BitCast(hn::RebindToUnsigned<Lanes>(),
                         hn::MulAdd(x, splat(factor), splat(kRounder)));
    };
    return hn::BitCast(
        kIntegerLanes,
        hn::OrderedTruncate2To(hn::Repartition<std::uint16_t, Lanes>(), whole(low), whole(high)));
  };
  auto* words = reinterpret_cast<std::int32_t*>(to);
  for (; count >= 2 * kLanes; count -= 2 * kLanes, values += 2 * kLanes, words += kLanes) {
    hn::StoreU(codes(hn::LoadU(kFloatLanes, values), hn::LoadU(kFloatLanes, values + kLanes)),
               kIntegerLanes, words);
  }
  if (count == 0) return;
  const Floats high =
      count > kLanes ? hn::LoadN(kFloatLanes, values + kLanes, count - kLanes) : splat(0);
  hn::StoreN(codes(hn::LoadN(kFloatLanes, values, count), high), kIntegerLanes, words,
             int16_words(count));
}

/// Writes four scales, for one block of one or of four rows.
template <int Rows>
HWY_INLINE bool measure_blocks(Strided<const float> rows, std::int64_t count, float* scales) {
  Floats squares[4] = {splat(0), splat(0), splat(0), splat(0)};
  for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
    for_tile<Rows, 1>([&](int r, int) HWY_ATTR {
      const Floats x = load(kFloatLanes, rows[r] + at, n);
      squares[r] = hn::MulAdd(x, x, squares[r]);
    });
  });
  if constexpr (Rows == 1) squares[1] = squares[2] = squares[3] = squares[0];
  auto totals = totals_of(squares);
  const auto is_usual = is_scalable(kFourFloats, totals);
  if (HWY_UNLIKELY(!hn::AllTrue(kFourFloats, is_usual))) {
    const std::uint64_t usual = hn::BitsFromMask(kFourFloats, is_usual);
    for (unsigned r = 0; r < Rows; ++r) {
      if ((usual >> r) % 2 == 0 && !is_zero_block(rows[r], count)) return false;
    }
    totals = hn::IfThenElse(is_usual, totals, hn::Set(kFourFloats, 1));
  }
  hn::StoreU(hn::Mul(hn::Sqrt(totals), hn::Set(kFourFloats, 1 / kInt16DataLength)), kFourFloats,
             scales);
  return true;
}

/// Finding a scale is a long chain of steps, so a group of rows is measured before any is rounded.
HWY_FLATTEN bool scale_all_rows(Strided<const float> rows, std::int64_t count, std::int64_t depth,
                                Strided<std::byte> scaled) {
  constexpr std::int64_t kMostRows = 36;
  // A group stays in the first-level cache.
  constexpr std::int64_t kLongRow = 128;
  const std::int64_t group = depth <= kLongRow ? kMostRows : 8;
  float scales[kMostRows + 3];
  for (std::int64_t first = 0; first < count; first += group) {
    const std::int64_t height = std::min(group, count - first);
    std::byte* to = scaled[first];
    for (std::int64_t at = 0; at < depth;
         at += kInt16Block, to += gemm::scaled_row_bytes(kInt16Block)) {
      const Strided from{rows[first] + at, rows.stride};
      const std::int64_t length = std::min(kInt16Block, depth - at);
      for (std::int64_t r = 0; r < height; r += r + 4 <= height ? 4 : 1) {
        if (!(r + 4 <= height ? measure_blocks<4>({from[r], from.stride}, length, scales + r)
                              : measure_blocks<1>({from[r], from.stride}, length, scales + r))) {
          return false;
        }
      }
      for (std::int64_t r = 0; r < height; ++r) {
        std::byte* const row = to + (r * scaled.stride);
        write_block(from[r], length, 1 / scales[r], row);
        hwy::CopyBytes<sizeof(float)>(scales + r, row + (int16_words(length) * gemm::kWordBytes));
      }
    }
  }
  return true;
}

/// One vector of a panel's columns.
HWY_INLINE bool scale_columns(Strided<const float> columns, std::int64_t depth, float* words,
                              float* scales) {
  const auto step = [&](std::int64_t k) HWY_ATTR {
    return k < depth ? hn::Load(kFloatLanes, columns[k]) : splat(0);
  };
  Floats longest = splat(0);
  Floats largest = splat(0);
  for (std::int64_t first = 0; first < depth; first += kInt16Block) {
    Floats sums[2][2] = {{splat(0), splat(0)}, {splat(0), splat(0)}};
    for (std::int64_t k = first; k < std::min(first + kInt16Block, depth); k += 4) {
      const Floats x[2][2] = {{step(k), step(k + 1)}, {step(k + 2), step(k + 3)}};
      for_tile<2, 2>([&](int i, int j)
                         HWY_ATTR { sums[i][j] = hn::MulAdd(x[i][j], x[i][j], sums[i][j]); });
      const auto of_pair = [&](int i)
                               HWY_ATTR { return hn::Max(hn::Abs(x[i][0]), hn::Abs(x[i][1])); };
      largest = hn::Max(largest, hn::Max(of_pair(0), of_pair(1)));
    }
    longest =
        larger(longest, hn::Add(hn::Add(sums[0][0], sums[0][1]), hn::Add(sums[1][0], sums[1][1])));
  }
  const auto is_zero = hn::Eq(hn::Or(longest, largest), splat(0));
  if (!hn::AllTrue(kFloatLanes, hn::Or(is_zero, is_scalable(kFloatLanes, longest)))) return false;
  const Floats scale = hn::Max(hn::Mul(hn::Sqrt(longest), splat(1 / kInt16WeightLength)),
                               hn::Mul(largest, splat(1.0F / INT16_MAX)));
  hn::Store(scale, kFloatLanes, scales);
  const Floats factor = hn::IfThenZeroElse(is_zero, hn::Div(splat(1), scale));
  const auto code = [&](std::int64_t k) HWY_ATTR {
    return hn::BitCast(kIntegerLanes, hn::MulAdd(step(k), factor, splat(kRounder)));
  };
  for (std::int64_t k = 0; k < depth; k += 2, words += columns.stride) {
    const auto pair = hn::OddEven(hn::BitCast(kShortLanes, hn::ShiftLeft<16>(code(k + 1))),
                                  hn::BitCast(kShortLanes, code(k)));
    hn::Store(hn::BitCast(kFloatLanes, pair), kFloatLanes, words);
  }
  return true;
}

HWY_FLATTEN bool scale_all_columns(const float* panel, std::int64_t depth, std::int64_t width,
                                   float* words, float* scales) {
  for (std::int64_t at = 0; at < width; at += kLanes) {
    if (!scale_columns({panel + at, width}, depth, words + at, scales + at)) return false;
  }
  return true;
}

bool are_short_enough(const float* words, std::int64_t steps, std::int64_t width) {
  for (std::int64_t at = 0; at < width; at += kLanes) {
    Floats squares = splat(0);
    for (std::int64_t k = 0; k < steps; ++k) {
      const auto pair = hn::BitCast(kShortLanes, hn::Load(kFloatLanes, words + (k * width) + at));
      // Twice the square of -32,768 wraps to its negative.
      const Floats sum =
          hn::ConvertTo(kFloatLanes, hn::WidenMulPairwiseAdd(kIntegerLanes, pair, pair));
      squares = hn::Add(squares, hn::Abs(sum));
    }
    if (hn::ReduceMax(kFloatLanes, squares) > kInt16MostWeightLength * kInt16MostWeightLength)
      return false;
  }
  return true;
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(scale_all_rows);
HWY_EXPORT(scale_all_columns);
HWY_EXPORT(are_short_enough);

void gemm::append_scaled_runs(std::vector<Run>& runs, std::int64_t offset, std::int64_t depth) {
  for (; depth > 0; depth -= kInt16Block, offset += scaled_row_bytes(kInt16Block)) {
    runs.push_back({offset, int16_words(std::min(depth, kInt16Block))});
  }
}

bool gemm::scale_rows(Strided<const float> rows, std::int64_t count, std::int64_t depth,
                      Strided<std::byte> scaled) {
  return INGOT_DISPATCH(scale_all_rows)(rows, count, depth, scaled);
}

bool gemm::scale_panel(const float* panel, std::int64_t depth, std::int64_t width, float* words,
                       float* scales) {
  return INGOT_DISPATCH(scale_all_columns)(panel, depth, width, words, scales);
}

bool gemm::cannot_overflow(const Panels& panels, std::int64_t tap_words) {
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    const std::int64_t width = panels[index].width;
    for (std::int64_t step = 0, steps = 0; step < panels.depth(); step += steps) {
      steps = std::min(int16_words(kInt16Block), tap_words - (step % tap_words));
      if (!INGOT_DISPATCH(are_short_enough)(panels.data(index) + (step * width), steps, width))
        return false;
    }
  }
  return true;
}

}  // namespace ingot
#endif

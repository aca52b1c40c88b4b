// Finishes a tile of sums that are still in registers. Include it as lanes-inl.h is included.
#if defined(INGOT_GEMM_FINISH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_GEMM_FINISH_INL_H
#undef INGOT_GEMM_FINISH_INL_H
#else
#define INGOT_GEMM_FINISH_INL_H
#endif

#include "runtime/product/finish.h"
#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {

/// AVX-512 has 32 registers, and reads or writes part of a vector as quickly as all of it.
inline constexpr bool kIsAvx512 = HWY_TARGET <= HWY_AVX3;

/// Calls `work(row, vector)` for a whole tile, unrolled so that its sums can stay in registers.
template <int Rows, int Vectors, class Work>
HWY_INLINE void for_tile(const Work& work) {
  HWY_UNROLL(32)
  for (int i = 0; i < Rows * Vectors; ++i) work(i / Vectors, i % Vectors);
}

/// Asks for a line in the second-level cache. The address need not be valid.
HWY_INLINE void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-no-int-to-ptr)
}

template <class Codes>
HWY_INLINE Floats dequantized(Codes codes, const Quantization& quantization) {
  const auto zero = hn::Set(kIntegerLanes, static_cast<std::int32_t>(quantization.zero_point));
  return hn::Mul(hn::ConvertTo(kFloatLanes, hn::Sub(hn::PromoteTo(kIntegerLanes, codes), zero)),
                 splat(quantization.scale));
}

/// Holds a Finish's numbers, which the compiler would otherwise read again after every store.
class Quantizer {
 public:
  HWY_INLINE explicit Quantizer(const gemm::Finish& finish)
      : scale_(splat(finish.code_scale)),
        zero_(splat(finish.rounded_zero)),
        lowest_(splat(finish.rounded_lowest)),
        highest_(finish.highest_code) {}

  HWY_INLINE auto operator()(Floats x) const {
    using Wide = hn::Rebind<std::conditional_t<kIsAvx512, std::uint32_t, std::int32_t>, Lanes>;
    return hn::Min(hn::DemoteTo(kByteLanes, hn::BitCast(Wide(), unbounded(x))),
                   hn::Set(kByteLanes, highest_));
  }

  /// The codes of two or of four vectors, which are quicker to narrow together.
  HWY_INLINE auto operator()(Floats a, Floats b) const {
    const hn::Rebind<std::uint8_t, hn::Repartition<std::int16_t, Lanes>> bytes;
    return hn::Min(hn::DemoteTo(bytes, halves(a, b)), hn::Set(bytes, highest_));
  }
  HWY_INLINE auto operator()(Floats a, Floats b, Floats c, Floats d) const {
    const hn::Repartition<std::uint8_t, Lanes> bytes;
#if HWY_TARGET <= HWY_AVX3
    // These pack within each block, so one shuffle at the end puts all in order.
    const auto pair = [&](Floats x, Floats y) HWY_ATTR {
      return hn::ReorderDemote2To(hn::Repartition<std::int16_t, Lanes>(), unbounded(x),
                                  unbounded(y));
    };
    static constexpr std::int32_t kOrder[] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const auto mixed =
        hn::BitCast(kIntegerLanes, hn::ReorderDemote2To(bytes, pair(a, b), pair(c, d)));
    const auto codes =
        hn::BitCast(bytes, hn::TableLookupLanes(mixed, hn::SetTableIndices(kIntegerLanes, kOrder)));
#else
    const auto codes = hn::OrderedDemote2To(bytes, halves(a, b), halves(c, d));
#endif
    return hn::Min(codes, hn::Set(bytes, highest_));
  }

 private:
  /// The code, but not yet limited from above.
  HWY_INLINE hn::Vec<decltype(kIntegerLanes)> unbounded(Floats x) const {
    const Floats rounded = hn::Max(hn::MulAdd(x, scale_, splat(kRounder)), lowest_);
    return hn::Sub(hn::BitCast(kIntegerLanes, rounded), hn::BitCast(kIntegerLanes, zero_));
  }

  HWY_INLINE hn::Vec<hn::Repartition<std::int16_t, Lanes>> halves(Floats a, Floats b) const {
    return hn::OrderedDemote2To(hn::Repartition<std::int16_t, Lanes>(), unbounded(a), unbounded(b));
  }

  Floats scale_, zero_, lowest_;
  std::uint8_t highest_;
};

template <int Rows, int Vectors>
HWY_INLINE void store_tile(const Floats (&sums)[Rows][Vectors], Strided<float> to) {
  for_tile<Rows, Vectors>(
      [&](int r, int v) HWY_ATTR { hn::StoreU(sums[r][v], kFloatLanes, to[r] + (v * kLanes)); });
}

/// For a tile that starts at this row of the scaling, and of which `rows` count.
template <bool AreIntegers, int Rows, int Vectors>
HWY_INLINE void scale_tile(Floats (&sums)[Rows][Vectors], const gemm::Scaling& scaling,
                           std::int64_t row, std::int64_t rows) {
  const auto each = [](const auto& work) HWY_ATTR { for_tile<Rows, Vectors>(work); };
  if constexpr (AreIntegers) {
    each([&](int r, int v) HWY_ATTR {
      sums[r][v] = hn::ConvertTo(kFloatLanes, hn::BitCast(kIntegerLanes, sums[r][v]));
    });
  }
  if (scaling.rows != nullptr) {
    each([&](int r, int v) HWY_ATTR {
      if (r < rows) sums[r][v] = hn::Mul(sums[r][v], splat(scaling.rows[row + r]));
    });
  }
  for_tile<1, Vectors>([&](int, int v) HWY_ATTR {
    const Floats scale = hn::LoadU(kFloatLanes, scaling.columns + (v * kLanes));
    const Floats shift = scaling.shifts != nullptr
                             ? hn::LoadU(kFloatLanes, scaling.shifts + (v * kLanes))
                             : splat(0);
    for_tile<Rows, 1>([&](int r, int)
                          HWY_ATTR { sums[r][v] = hn::MulAdd(sums[r][v], scale, shift); });
  });
}

/// Writes the first `rows` rows of `count` codes. Without AVX-512 those are whole vectors.
template <int Rows, int Vectors>
HWY_INLINE void write_tile_codes(const Floats (&x)[Rows][Vectors], const Quantizer& quantize,
                                 Strided<std::uint8_t> to, std::int64_t rows, std::size_t count) {
  const auto put = [&](auto codes, int r) HWY_ATTR {
    const hn::DFromV<decltype(codes)> tag;
    if (r >= rows) return;
    if constexpr (kIsAvx512) {
      hn::StoreN(codes, tag, to[r], count);
    } else {
      hn::StoreU(codes, tag, to[r]);
    }
  };
  constexpr int kPacked = kIsAvx512 && Vectors == 1 ? Rows / 4 * 4 : 0;
#if HWY_TARGET <= HWY_AVX3
  for_tile<kPacked / 4, 1>([&](int group, int) HWY_ATTR {
    const int r = 4 * group;
    const auto codes = quantize(x[r][0], x[r + 1][0], x[r + 2][0], x[r + 3][0]);
    put(hn::ExtractBlock<0>(codes), r);
    put(hn::ExtractBlock<1>(codes), r + 1);
    put(hn::ExtractBlock<2>(codes), r + 2);
    put(hn::ExtractBlock<3>(codes), r + 3);
  });
#endif
  for_tile<Rows - kPacked, 1>([&](int i, int) HWY_ATTR {
    const Floats(&row)[Vectors] = x[kPacked + i];
    if constexpr (Vectors == 1) {
      put(quantize(row[0]), kPacked + i);
    } else if constexpr (Vectors == 2) {
      put(quantize(row[0], row[1]), i);
    } else {
      static_assert(kIsAvx512 || Vectors == 4);
      put(quantize(row[0], row[1], row[2], row[Vectors - 1]), i);
    }
  });
}

void take_slow_steps(const gemm::Finish& finish, Strided<float> sums, std::int64_t rows,
                     std::int64_t count, const gemm::Place& place);

/// As `finish_tile`, in less code and more time.
template <int Rows, int Vectors>
HWY_INLINE void finish_in_memory(const Floats (&sums)[Rows][Vectors], const gemm::Finish& finish,
                                 const gemm::Place& place, std::int64_t rows, std::size_t last) {
  HWY_ALIGN float spilled[Rows * Vectors * kLanes];
  store_tile(sums, {spilled, Vectors * kLanes});
  finish.apply({spilled, Vectors * kLanes}, rows, ((Vectors - 1) * kLanes) + last, place);
}

/// Writes the first `rows` rows. Only `last` lanes of each row's last vector count.
template <int Rows, int Vectors>
HWY_INLINE void finish_tile(Floats (&sums)[Rows][Vectors], const gemm::Finish& finish,
                            const gemm::Place& place, std::int64_t rows, std::size_t last) {
  const auto each = [&](const auto& work) HWY_ATTR { for_tile<Rows, Vectors>(work); };
  if (HWY_UNLIKELY(!kIsAvx512 && last != kLanes))
    return finish_in_memory(sums, finish, place, rows, last);
  if (HWY_UNLIKELY(finish.slow_steps > 0)) {
    HWY_ALIGN float spilled[Rows][Vectors * kLanes];
    store_tile(sums, {&spilled[0][0], Vectors * kLanes});
    take_slow_steps(finish, {&spilled[0][0], Vectors * kLanes}, rows,
                    ((Vectors - 1) * kLanes) + last, place);
    each([&](int r, int v)
             HWY_ATTR { sums[r][v] = hn::Load(kFloatLanes, &spilled[r][v * kLanes]); });
  }
  const auto read = [&](auto tag, const auto* row, int v) HWY_ATTR {
    row += v * kLanes;
    return kIsAvx512 && v == Vectors - 1 ? hn::LoadN(tag, row, last) : hn::LoadU(tag, row);
  };
  const auto write = [&](auto vector, auto tag, auto* row, int v) HWY_ATTR {
    if (kIsAvx512 && v == Vectors - 1) {
      hn::StoreN(vector, tag, row + (v * kLanes), last);
    } else {
      hn::StoreU(vector, tag, row + (v * kLanes));
    }
  };

  if (finish.has_residual) {
    const gemm::Finish::Step& residual = finish.steps[finish.slow_steps];
    const std::int64_t stride = residual.row_stride;
    const std::int64_t first = (place.row * stride) + place.column;
    if (residual.step.operand) {
      const auto* codes = reinterpret_cast<const std::uint8_t*>(residual.operand) + first;
      const Floats scale = splat(residual.step.operand->scale);
      const auto zero =
          hn::Set(kIntegerLanes, static_cast<std::int32_t>(residual.step.operand->zero_point));
      each([&](int r, int v) HWY_ATTR {
        if (r >= rows) return;
        const auto steps =
            hn::Sub(hn::PromoteTo(kIntegerLanes, read(kByteLanes, codes + (r * stride), v)), zero);
        sums[r][v] = hn::MulAdd(hn::ConvertTo(kFloatLanes, steps), scale, sums[r][v]);
      });
    } else {
      const auto* values = reinterpret_cast<const float*>(residual.operand) + first;
      each([&](int r, int v) HWY_ATTR {
        if (r < rows) sums[r][v] = hn::Add(sums[r][v], read(kFloatLanes, values + (r * stride), v));
      });
    }
  }
  if (finish.clips) {
    each([&](int r, int v)
             HWY_ATTR { sums[r][v] = clamped(sums[r][v], finish.alpha, finish.beta); });
  } else if (finish.swishes) {
    each([&](int r, int v) HWY_ATTR {
      const Floats gate = hn::MulAdd(sums[r][v], splat(finish.alpha), splat(finish.beta));
      sums[r][v] = hn::Mul(sums[r][v], hn::Min(hn::Max(gate, splat(0)), splat(1)));
    });
  }
  if (finish.scales_columns) {
    const auto* factors =
        reinterpret_cast<const float*>(finish.steps.back().operand) + place.column;
    each([&](int r, int v)
             HWY_ATTR { sums[r][v] = hn::Mul(sums[r][v], read(kFloatLanes, factors, v)); });
  }
  std::byte* const target = place.target;
  const std::int64_t pitch = place.pitch;
  if (finish.refuses_nan) {
    NanWatch watch;
    each([&](int r, int v) HWY_ATTR {
      if (r < rows) watch.see(sums[r][v], kIsAvx512 && v == Vectors - 1 ? last : kLanes);
    });
    watch.refuse_any();
  }
  if (finish.output) {
    write_tile_codes(sums, Quantizer(finish), {reinterpret_cast<std::uint8_t*>(target), pitch},
                     rows, ((Vectors - 1) * kLanes) + last);
  } else {
    each([&](int r, int v) HWY_ATTR {
      if (r < rows)
        write(sums[r][v], kFloatLanes, reinterpret_cast<float*>(target + (r * pitch)), v);
    });
  }
}

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Finishes a tile of sums that are still in registers. Include it as lanes-inl.h is included.
#if defined(INGOT_GEMM_FINISH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_GEMM_FINISH_INL_H
#undef INGOT_GEMM_FINISH_INL_H
#else
#define INGOT_GEMM_FINISH_INL_H
#endif

#include "runtime/kernels/gemm/finish.h"
#include "runtime/kernels/vector/lanes-inl.h"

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
struct Quantizer {
  HWY_INLINE explicit Quantizer(const gemm::Finish& finish)
      : scale(splat(finish.code_scale)),
        shift(splat(finish.code_shift)),
        lowest(splat(finish.lowest_code)),
        highest(splat(finish.highest_code)) {}

  HWY_INLINE auto operator()(Floats x) const {
    const Floats bounded = hn::Min(hn::Max(hn::MulAdd(x, scale, shift), lowest), highest);
    return hn::TruncateTo(kByteLanes, hn::BitCast(hn::RebindToUnsigned<Lanes>(), bounded));
  }

  Floats scale, shift, lowest, highest;
};

/// Writes the first `rows` rows. Only `last` lanes of each row's last vector count.
template <int Rows, int Vectors>
HWY_INLINE void finish_tile(Floats (&sums)[Rows][Vectors], const gemm::Finish& finish,
                            const gemm::Place& place, std::int64_t rows, std::size_t last) {
  const auto each = [&](const auto& work) HWY_ATTR { for_tile<Rows, Vectors>(work); };
  if (HWY_UNLIKELY(!finish.is_short || (!kIsAvx512 && last != kLanes))) {
    HWY_ALIGN float spilled[Rows][Vectors * kLanes];
    each([&](int r, int v)
             HWY_ATTR { hn::Store(sums[r][v], kFloatLanes, &spilled[r][v * kLanes]); });
    finish.apply(spilled[0], Vectors * kLanes, rows, ((Vectors - 1) * kLanes) + last, place);
    return;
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
    const gemm::Finish::Step& residual = finish.steps.front();
    const std::int64_t stride = residual.row_stride;
    const std::int64_t first = (place.row * stride) + place.column;
    if (residual.step.operand) {
      const auto* codes = reinterpret_cast<const std::uint8_t*>(residual.operand) + first;
      each([&](int r, int v) HWY_ATTR {
        if (r >= rows) return;
        sums[r][v] = hn::Add(sums[r][v], dequantized(read(kByteLanes, codes + (r * stride), v),
                                                     *residual.step.operand));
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
    const Quantizer quantize(finish);
    each([&](int r, int v) HWY_ATTR {
      if (r >= rows) return;
      write(quantize(sums[r][v]), kByteLanes, reinterpret_cast<std::uint8_t*>(target + (r * pitch)),
            v);
    });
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

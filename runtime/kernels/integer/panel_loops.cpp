#include "runtime/kernels/integer/panel_loops.h"

#include <hwy/foreach_target.h>

#include <array>
#include <cstring>

#include "runtime/kernels/integer/byte_instructions.h"
// This must follow foreach_target.h.
#include "runtime/kernels/integer/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::integer::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kPanelStepBytes = kPanelWidth * kStepBytes;

/// Has the value computed here, in a register. Otherwise compilers reorder the additions of an
/// unrolled loop until its products no longer fit the registers.
template <class Vector>
HWY_INLINE Vector pinned(Vector vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  asm volatile("" : : "v"(vector.raw));
#endif
  return vector;
}

/// Loaded anew each time, since no register is free to hold them.
HWY_INLINE Words ones() {
  static constexpr std::int32_t kBoth = 0x00010001;
  const std::int32_t* both = &kBoth;
  asm volatile("" : "+r"(both));
  return hn::BitCast(kWords, hn::Set(kSums, *both));
}

template <class T, int Height, int Width>
using Block = std::array<std::array<T, Width>, Height>;

/// Sets each cell to `update(cell, data, weights)`, for one step.
template <class T, std::size_t Height, std::size_t Width, class Update>
HWY_INLINE void take_step(std::array<std::array<T, Width>, Height>& cells,
                          Rows<const std::byte> data, const std::byte* panel,
                          const Update& update) {
  std::array<Sums, Width> weights;
  HWY_UNROLL(2)
  for (std::size_t x = 0; x < Width; ++x) {
    weights[x] = pinned(hn::Load(kSums, reinterpret_cast<const std::int32_t*>(panel) + x * kLanes));
  }
  HWY_UNROLL(6)
  for (std::size_t y = 0; y < Height; ++y) {
    std::int32_t step = 0;
    std::memcpy(&step, data[y], sizeof step);
    const Sums values = hn::Set(kSums, step);
    HWY_UNROLL(2)
    for (std::size_t x = 0; x < Width; ++x) {
      cells[y][x] = pinned(update(cells[y][x], values, weights[x]));
    }
  }
}

/// Adds `Pairs` steps of bytes in 16 bits, and widens once: 1 + 1 / Pairs multiplications a step.
template <int Pairs>
struct ByteRun {
  static constexpr int kSteps = Pairs;
  /// Three rows of sums and of partial sums, the weights, the data and a product fill 16 registers.
  /// AVX-512 has twice as many.
  static constexpr int kHeight = kLanes >= 16 ? 6 : 3;
  using Single = ByteRun<1>;

  template <int Height, int Width>
  static HWY_INLINE void add(Block<Sums, Height, Width>& sums, Rows<const std::byte> data,
                             const std::byte* panel) {
    Block<Words, Height, Width> partial{};
    HWY_UNROLL(8)
    for (int step = 0; step < Pairs; ++step) {
      take_step(partial, {data.first + (step * kStepBytes), data.stride},
                panel + (step * kPanelStepBytes),
                [step](Words sum, Sums values, Sums weights) HWY_ATTR {
                  const Words pair = multiply_byte_pairs(values, weights);
                  return step == 0 ? pair : hn::Add(sum, pair);
                });
    }
    const Words one = ones();
    HWY_UNROLL(6)
    for (int y = 0; y < Height; ++y) {
      HWY_UNROLL(2)
      for (int x = 0; x < Width; ++x) {
        sums[y][x] =
            pinned(hn::Add(sums[y][x], hn::WidenMulPairwiseAdd(kSums, partial[y][x], one)));
      }
    }
  }
};

template <bool HasVnni>
struct WordStep {
  static constexpr int kSteps = 1;
  static constexpr int kHeight = kRowsPerStep;
  using Single = WordStep;

  template <int Height, int Width>
  static HWY_INLINE void add(Block<Sums, Height, Width>& sums, Rows<const std::byte> data,
                             const std::byte* panel) {
    take_step(sums, data, panel, [](Sums sum, Sums values, Sums weights) HWY_ATTR {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
      // Highway has this instruction only in a later target, which leaves out Cascade Lake.
      if constexpr (HasVnni) {
        asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(values.raw), "v"(weights.raw));
        return sum;
      }
#endif
      return hn::Add(sum, hn::WidenMulPairwiseAdd(kSums, hn::BitCast(kWords, values),
                                                  hn::BitCast(kWords, weights)));
    });
  }
};

/// The rows of one panel that are still to do. Meanwhile what comes next is fetched from memory, a
/// little in each pass of the inner loop.
struct PanelWork {
  std::int64_t steps;
  Rows<const std::byte> data;
  std::int64_t row_count;
  const std::byte* panel;
  Rows<const std::int32_t> initial;
  Rows<std::int32_t> sums;
  std::uintptr_t ahead;
  std::int64_t ahead_advance;
};

/// Takes `Height` rows at a time while there are so many.
template <class Method, int Height, int Width>
HWY_NOINLINE HWY_FLATTEN void multiply_blocks(PanelWork& remaining) {
  PanelWork work = remaining;
  const std::byte* const end = work.panel + (work.steps * kPanelStepBytes);
  const std::byte* const runs_end = end - (work.steps % Method::kSteps * kPanelStepBytes);
  for (; work.row_count >= Height; work.row_count -= Height) {
    Block<Sums, Height, Width> sums;
    HWY_UNROLL(12)
    for (int i = 0; i < Height * Width; ++i) {
      sums[i / Width][i % Width] = hn::LoadU(kSums, work.initial[i / Width] + (i % Width * kLanes));
    }
    Rows<const std::byte> data = work.data;
    const std::byte* panel = work.panel;
    for (; panel != runs_end; panel += Method::kSteps * kPanelStepBytes) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): as a pointer it could not leave the weights.
      __builtin_prefetch(reinterpret_cast<const void*>(work.ahead), 0, 2);
      work.ahead += work.ahead_advance;
      Method::template add<Height, Width>(sums, data, panel);
      data.first += Method::kSteps * kStepBytes;
    }
    for (; Method::kSteps > 1 && panel != end; panel += kPanelStepBytes) {
      Method::Single::template add<Height, Width>(sums, data, panel);
      data.first += kStepBytes;
    }
    HWY_UNROLL(12)
    for (int i = 0; i < Height * Width; ++i) {
      hn::StoreU(sums[i / Width][i % Width], kSums, work.sums[i / Width] + (i % Width * kLanes));
    }
    work.data.first = work.data[Height];
    work.initial.first = work.initial[Height];
    work.sums.first = work.sums[Height];
  }
  remaining = work;
}

template <class Method, int Width>
HWY_INLINE void multiply_panel(PanelWork work) {
  if (work.row_count >= Method::kHeight) multiply_blocks<Method, Method::kHeight, Width>(work);
  if constexpr (Method::kHeight > 4) {
    if (work.row_count >= 4) multiply_blocks<Method, 4, Width>(work);
  }
  if (work.row_count >= 2) multiply_blocks<Method, 2, Width>(work);
  if (work.row_count >= 1) multiply_blocks<Method, 1, Width>(work);
}

template <class Method>
void multiply_by(const PanelProduct& product) {
  static constexpr std::array<std::int32_t, kPanelWidth> kZeros{};
  const std::int64_t panel_bytes = product.steps * kPanelStepBytes;
  const bool fetches_panels = product.upcoming == nullptr;
  const std::byte* upcoming = fetches_panels ? product.panels + panel_bytes : product.upcoming;
  const std::int64_t upcoming_bytes = fetches_panels ? panel_bytes : product.upcoming_bytes;
  const std::int64_t passes = (product.row_count + Method::kHeight - 1) / Method::kHeight *
                              (product.steps / Method::kSteps);
  const std::int64_t ahead_advance = (upcoming_bytes + passes - 1) / passes;
  for (std::int64_t i = 0; i * kPanelWidth < product.channels; ++i) {
    PanelWork work{product.steps,
                   {product.data.first + (i * product.data_advance), product.data.stride},
                   product.row_count,
                   product.panels + (i * panel_bytes),
                   {kZeros.data(), 0},
                   {product.sums.first + (i * product.sums_advance), product.sums.stride},
                   reinterpret_cast<std::uintptr_t>(upcoming) + (i * upcoming_bytes),
                   ahead_advance};
    if (product.initial.first != nullptr) {
      work.initial = {product.initial.first + (i * product.sums_advance), product.initial.stride};
    }
    if (product.channels - (i * kPanelWidth) > kLanes) {
      multiply_panel<Method, 2>(work);
    } else {
      multiply_panel<Method, 1>(work);
    }
  }
}

void multiply_panels(const PanelProduct& product) {
  // Runs that are longer than the sum would all be taken step by step.
  const std::int64_t pairs = std::min<std::int64_t>(product.pairs_in_run, product.steps);
  if (pairs >= 8) return multiply_by<ByteRun<8>>(product);
  if (pairs >= 4) return multiply_by<ByteRun<4>>(product);
  if (pairs >= 2) return multiply_by<ByteRun<2>>(product);
  if (pairs == 1) return multiply_by<ByteRun<1>>(product);
  constexpr bool kIsAvx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
  if (byte_instructions() >= ByteInstructions::Vnni512)
    return multiply_by<WordStep<kIsAvx512>>(product);
  multiply_by<WordStep<false>>(product);
}

std::int64_t panel_width() { return kPanelWidth; }

}  // namespace
}  // namespace ingot::integer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/kernels/dispatch.h"

namespace ingot::integer {

HWY_EXPORT(panel_width);
HWY_EXPORT(multiply_panels);

std::int64_t panel_width() { return INGOT_DISPATCH(panel_width)(); }

void multiply_panels(const PanelProduct& product) { INGOT_DISPATCH(multiply_panels)(product); }

}  // namespace ingot::integer
#endif

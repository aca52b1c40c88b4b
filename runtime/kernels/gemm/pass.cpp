#include "runtime/kernels/gemm/pass.h"

#include <hwy/foreach_target.h>
#include <unistd.h>

#include <cstring>

#include "runtime/kernels/integer/byte_instructions.h"
// This must follow foreach_target.h.
#include "runtime/kernels/gemm/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using gemm::kWordBytes;
using gemm::Pass;

constexpr int kTileVectors = kIsAvx512 ? 4 : 2;
/// The steps in each turn of the innermost loop, which fetches once. With more than one, GCC copies
/// the sums of AVX-512's large tile between registers.
constexpr int kUnrolled = kIsAvx512 ? 1 : 4;
constexpr std::int64_t kCacheLine = 64;

enum class Words { Float, PairedFloats, Int8 };

/// Integer words and sums travel in float vectors too, so that both kinds share all other code.
template <Words Kind>
HWY_INLINE Floats multiply_add(Floats data, Floats weights, Floats sum) {
#if HWY_TARGET <= HWY_AVX3
  if constexpr (Kind == Words::Int8) {
    // Highway has this instruction only in a target that leaves out the first CPUs with VNNI.
    asm volatile("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(data.raw), "v"(weights.raw));
    return sum;
  }
#endif
#if HWY_TARGET <= HWY_AVX2
  // Written out, so that each sum stays in its register.
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(data.raw), "v"(weights.raw));
  return sum;
#else
  return hn::MulAdd(data, weights, sum);
#endif
}

/// The word, or the pair of them, in all lanes.
template <Words Kind>
HWY_INLINE Floats spread(const std::byte* from) {
  using Lane = std::conditional_t<Kind == Words::PairedFloats, double, float>;
  Lane lane = 0;
  std::memcpy(&lane, from, sizeof(lane));
  return hn::BitCast(kFloatLanes, hn::Set(hn::ScalableTag<Lane>(), lane));
}

/// How far a pass has come.
struct Progress {
  std::int64_t row;  ///< From the pass's first.
  const std::byte* line;
  std::int64_t in_line;
  std::uintptr_t upcoming;
  std::int64_t upcoming_step;
};

template <int Rows>
HWY_INLINE void take_rows(const gemm::Rows& source, Progress& at, const std::byte* (&rows)[Rows]) {
  if (at.in_line + Rows < source.per_line) {
    const std::byte* first = at.line + (at.in_line * source.stride);
    for_tile<Rows, 1>([&](int r, int) HWY_ATTR { rows[r] = first + (r * source.stride); });
    at.in_line += Rows;
    return;
  }
  for_tile<Rows, 1>([&](int r, int) HWY_ATTR {
    rows[r] = at.line + (at.in_line * source.stride);
    if (++at.in_line < source.per_line) return;
    at.in_line = 0;
    at.line += source.line_stride;
  });
}

template <Words Kind, int Rows, int Vectors>
HWY_INLINE void add_products(const Pass& pass, Progress& at, Floats (&sums)[Rows][Vectors]) {
  const std::byte* rows[Rows];
  take_rows(pass.rows, at, rows);
  const float* weights = pass.weights;
  const auto step = [&](std::int64_t offset) HWY_ATTR {
    Floats columns[Vectors];
    for_tile<1, Vectors>(
        [&](int, int v) HWY_ATTR { columns[v] = hn::Load(kFloatLanes, weights + (v * kLanes)); });
    weights += Vectors * kLanes;
    for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
      sums[r][v] = multiply_add<Kind>(spread<Kind>(rows[r] + offset), columns[v], sums[r][v]);
    });
  };
  constexpr std::int64_t kStepBytes = (Kind == Words::PairedFloats ? 2 : 1) * kWordBytes;
  std::uintptr_t upcoming = at.upcoming;
  for (const gemm::Run& run : pass.rows.runs) {
    std::int64_t offset = run.offset;
    const std::int64_t end = offset + (run.words * kWordBytes);
    HWY_UNROLL(1)
    for (; (end - offset) % (kUnrolled * kStepBytes) != 0; offset += kStepBytes) step(offset);
    for (; offset != end; offset += kUnrolled * kStepBytes) {
      for_tile<kUnrolled, 1>([&](int i, int) HWY_ATTR { step(offset + (i * kStepBytes)); });
      if constexpr (Vectors == kTileVectors) {
        prefetch(upcoming);
        upcoming += at.upcoming_step;
      }
    }
  }
  at.upcoming = upcoming;
}

/// Neighbouring lanes hold the two halves of one column's sum.
template <int Paired, int Rows, int Vectors>
HWY_INLINE void add_paired_products(const Pass& pass, Progress& at, const float* start,
                                    Floats (&sums)[Rows][Vectors]) {
  Floats halves[Rows][Paired];
  for_tile<Rows, Paired>([&](int r, int v) HWY_ATTR { halves[r][v] = splat(0); });
  add_products<Words::PairedFloats>(pass, at, halves);
  for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
    const Floats low = halves[r][2 * v];
    const Floats high = halves[r][std::min((2 * v) + 1, Paired - 1)];
    const Floats sum =
        hn::Add(hn::ConcatEven(kFloatLanes, high, low), hn::ConcatOdd(kFloatLanes, high, low));
    sums[r][v] =
        hn::Add(sum, hn::Load(kFloatLanes, start + (r * pass.start_stride) + (v * kLanes)));
  });
}

template <int Rows, int Vectors>
HWY_INLINE void make_real(const Pass& pass, std::int64_t row, Floats (&sums)[Rows][Vectors]) {
  const auto each = [](const auto& work) HWY_ATTR { for_tile<Rows, Vectors>(work); };
  each([&](int r, int v) HWY_ATTR {
    sums[r][v] = hn::ConvertTo(kFloatLanes, hn::BitCast(kIntegerLanes, sums[r][v]));
  });
  if (pass.row_scales != nullptr) {
    const float* scales = pass.row_scales + pass.first_row + row;
    each([&](int r, int v) HWY_ATTR { sums[r][v] = hn::Mul(sums[r][v], splat(scales[r])); });
  }
  each([&](int r, int v) HWY_ATTR {
    sums[r][v] = hn::MulAdd(sums[r][v], hn::Load(kFloatLanes, pass.scales + (v * kLanes)),
                            hn::Load(kFloatLanes, pass.shifts + (v * kLanes)));
  });
}

/// `Loaded` counts the vectors of weights in each step.
template <Words Kind, int Rows, int Loaded>
HWY_NOINLINE HWY_FLATTEN void run_tiles(const Pass& pass, Progress& progress, std::int64_t tiles) {
  constexpr int kVectors = Kind == Words::PairedFloats ? (Loaded + 1) / 2 : Loaded;
  const auto each = [](const auto& work) HWY_ATTR { for_tile<Rows, kVectors>(work); };
  const std::size_t last = pass.panel.columns - ((kVectors - 1) * kLanes);
  Progress at = progress;
  for (; tiles > 0; --tiles, at.row += Rows) {
    Floats sums[Rows][kVectors];
    const float* start = pass.start + (at.row * pass.start_stride);
    if constexpr (Kind == Words::PairedFloats) {
      add_paired_products<Loaded>(pass, at, start, sums);
    } else {
      each([&](int r, int v) HWY_ATTR {
        sums[r][v] = hn::Load(kFloatLanes, start + (r * pass.start_stride) + (v * kLanes));
      });
      add_products<Kind>(pass, at, sums);
    }
    if (pass.sums != nullptr) {
      float* to = pass.sums + (at.row * kVectors * kLanes);
      each([&](int r, int v) HWY_ATTR {
        hn::Store(sums[r][v], kFloatLanes, to + (((r * kVectors) + v) * kLanes));
      });
      continue;
    }
    if constexpr (Kind == Words::Int8) make_real(pass, at.row, sums);
    finish_tile(sums, *pass.finish, pass.finish->moved(pass.place, at.row, 0), Rows, last);
  }
  progress = at;
}

/// Spreads the fetching of the upcoming weights evenly over the pass.
std::int64_t upcoming_step(const Pass& pass, std::int64_t tiles) {
  if (pass.upcoming.empty()) return 0;
  std::int64_t fetches = 0;
  for (const gemm::Run& run : pass.rows.runs) fetches += tiles * (run.words / kUnrolled);
  const auto bytes = static_cast<std::int64_t>(pass.upcoming.size_bytes());
  return std::min(kCacheLine, (bytes + fetches) / (fetches + 1));
}

template <Words Kind, int Vectors = kTileVectors>
void run_panel(const Pass& pass) {
  if constexpr (Vectors > 1) {
    const std::int64_t words = pass.panel.width * (Kind == Words::PairedFloats ? 2 : 1);
    if (words < Vectors * kLanes) return run_panel<Kind, Vectors - 1>(pass);
  }
  // Narrow tiles need more rows to keep enough sums in flight.
  constexpr int kRows = Vectors * 2 <= kTileVectors ? 8 : 6;
  const gemm::Rows& rows = pass.rows;
  const bool in_first_line = pass.first_row < rows.per_line;
  Progress at{
      0,
      in_first_line ? rows.data : rows.data + (pass.first_row / rows.per_line * rows.line_stride),
      in_first_line ? pass.first_row : pass.first_row % rows.per_line,
      reinterpret_cast<std::uintptr_t>(pass.upcoming.empty() ? pass.weights : pass.upcoming.data()),
      upcoming_step(pass, (pass.row_count + kRows - 1) / kRows)};
  // A single row is slow, so 7 rows go as 4 and 3, and 8 as 4 and 4.
  std::int64_t full = pass.row_count / kRows;
  const std::int64_t rest = pass.row_count % kRows;
  if (kRows == 6 && full > 0 && (rest == 1 || rest == 2)) --full;
  if (full > 0) run_tiles<Kind, kRows, Vectors>(pass, at, full);
  const auto left = [&] { return pass.row_count - at.row; };
  if (left() >= 4 && left() != 6) run_tiles<Kind, 4, Vectors>(pass, at, left() / 4);
  if (left() >= 3) run_tiles<Kind, 3, Vectors>(pass, at, left() / 3);
  if (left() > 0) run_tiles<Kind, 1, Vectors>(pass, at, left());
}

void run_any_pass(const Pass& pass) {
#if HWY_TARGET <= HWY_AVX3
  if (pass.is_int8) return run_panel<Words::Int8>(pass);
  if (pass.panel.is_paired) return run_panel<Words::PairedFloats, gemm::kMostPairedVectors>(pass);
#endif
  run_panel<Words::Float>(pass);
}

gemm::Machine describe_vectors() {
  return {kLanes, kTileVectors, 0,
          kIsAvx512 && integer::byte_instructions() == integer::ByteInstructions::Vnni512};
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/kernels/dispatch.h"

namespace ingot {

HWY_EXPORT(run_any_pass);
HWY_EXPORT(describe_vectors);

void gemm::run_pass(const Pass& pass) { INGOT_DISPATCH(run_any_pass)(pass); }

const gemm::Machine& gemm::machine() {
  static const Machine described = [] {
    // The smallest of any CPU with AVX2. It also serves where the size is not known.
    constexpr std::int64_t kSmallestCache = 256 << 10;
    Machine result = INGOT_DISPATCH(describe_vectors)();
    result.cache_bytes = std::max<std::int64_t>(::sysconf(_SC_LEVEL2_CACHE_SIZE), kSmallestCache);
    return result;
  }();
  return described;
}

}  // namespace ingot
#endif

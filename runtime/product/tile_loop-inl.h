// The loops around every tile's arithmetic: over the rows, along the depth, and out through the
// epilogue. Include it as lanes-inl.h is included.
#if defined(INGOT_PRODUCT_TILE_LOOP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_PRODUCT_TILE_LOOP_INL_H
#undef INGOT_PRODUCT_TILE_LOOP_INL_H
#else
#define INGOT_PRODUCT_TILE_LOOP_INL_H
#endif

#include <cstring>

#include "runtime/product/finish-inl.h"
#include "runtime/product/tile.h"

// Highway has VNNI only in a target that leaves out Cascade Lake and the CPUs without AVX-512, so
// tiles write its instructions out. Those CPUs know only the shorter encoding.
#undef INGOT_VNNI_ENCODING
#if HWY_TARGET <= HWY_AVX3
#define INGOT_VNNI_ENCODING ""
#else
#define INGOT_VNNI_ENCODING "%{vex%} "
#endif

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {

using gemm::kWordBytes;
using gemm::Pass;

inline constexpr int kTileVectors = kIsAvx512 ? 4 : 2;

/// The word, or with a `Lane` of double the pair of them, in all lanes.
template <class Lane = float>
HWY_INLINE Floats spread(const std::byte* from) {
  Lane lane = 0;
  std::memcpy(&lane, from, sizeof(lane));
  return hn::BitCast(kFloatLanes, hn::Set(hn::ScalableTag<Lane>(), lane));
}

/// For few rows, weights come from memory, and the CPU's own prefetching stops at each page.
HWY_INLINE void prefetch_weights_after(const float* words, std::int64_t width) {
  constexpr std::int64_t kAhead = 2048;
  constexpr std::int64_t kLineWords = 16;
  HWY_UNROLL(4)
  for (std::int64_t i = 0; i < width; i += kLineWords) __builtin_prefetch(words + kAhead + i);
}

/// How far a pass has come.
struct Progress {
  std::int64_t row;  ///< From the pass's first.
  const std::byte* line;
  std::int64_t in_line;
  std::uintptr_t upcoming;
  std::int64_t upcoming_step;
};

/// What one tile of sums reads.
template <int Rows>
struct TileReader {
  HWY_INLINE TileReader(const Pass& pass, Progress& at)
      : weights(pass.weights), upcoming(at.upcoming), upcoming_step(at.upcoming_step) {
    const gemm::Rows& source = pass.rows;
    if (HWY_LIKELY(at.in_line + Rows < source.per_line)) {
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

  /// Sets each cell to `update(data, weights, cell)` for the next step, which lies at `offset`.
  template <class Lane = float, int Vectors, class Update>
  HWY_INLINE void step(std::int64_t offset, Floats (&cells)[Rows][Vectors], const Update& update) {
    Floats columns[Vectors];
    for_tile<1, Vectors>(
        [&](int, int v) HWY_ATTR { columns[v] = hn::Load(kFloatLanes, weights + (v * kLanes)); });
    if constexpr (Rows == 1) prefetch_weights_after(weights, Vectors * kLanes);
    weights += Vectors * kLanes;
    for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
      cells[r][v] = update(spread<Lane>(rows[r] + offset), columns[v], cells[r][v]);
    });
  }

  const std::byte* rows[Rows];
  const float* weights;
  std::uintptr_t upcoming;
  std::int64_t upcoming_step;
};

template <int Rows, int Vectors>
HWY_INLINE void start_tile(Strided<const float> start, Floats (&sums)[Rows][Vectors]) {
  if (start.data == nullptr) {
    for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR { sums[r][v] = splat(0); });
    return;
  }
  for_tile<Rows, Vectors>(
      [&](int r, int v) HWY_ATTR { sums[r][v] = hn::LoadU(kFloatLanes, start[r] + (v * kLanes)); });
}

/// Where a tile finishes its sums. With Never, a pass has one line of one run, `sums`, and no
/// scaling.
enum class Ending { InRegisters, InMemory, Never };

/// An arithmetic derives from this, and gives `multiply_add(data, weights, sum)`. It may replace
/// anything else too.
template <class Self>
struct Arithmetic {  // NOLINT(bugprone-crtp-constructor-accessibility): it is never constructed
  using Lane = float;
  static constexpr int kVectors = kTileVectors;
  /// The steps in each turn of the innermost loop, which fetches once. With more than one, GCC
  /// copies the sums of AVX-512's large tile between registers.
  static constexpr int kTurnSteps = kIsAvx512 ? 1 : 4;
  static constexpr bool kHasIntegerSums = false;
  /// CPUs without AVX2 are too rare to repay compiling the epilogue into each tile.
  static constexpr Ending kEnding = HWY_TARGET <= HWY_AVX2 ? Ending::InRegisters : Ending::InMemory;

  /// Narrow tiles need more rows to keep enough sums in flight.
  static constexpr int height(int vectors) { return vectors * 2 <= kTileVectors ? 8 : 6; }
  /// The vectors of sums, for so many of weights in each step.
  static constexpr int sum_vectors(int loaded) { return loaded; }

  template <int Rows, int Vectors>
  static HWY_INLINE void add_step(TileReader<Rows>& reader, std::int64_t offset,
                                  Floats (&sums)[Rows][Vectors]) {
    reader.template step<typename Self::Lane>(offset, sums,
                                              [](Floats data, Floats weights, Floats sum) HWY_ATTR {
                                                return Self::multiply_add(data, weights, sum);
                                              });
  }

  template <int Rows, int Vectors>
  static HWY_INLINE void add_turn(TileReader<Rows>& reader, std::int64_t offset,
                                  Floats (&sums)[Rows][Vectors]) {
    for_tile<Self::kTurnSteps, 1>([&](int i, int) HWY_ATTR {
      Self::add_step(reader, offset + (i * sizeof(typename Self::Lane)), sums);
    });
  }

  template <int Rows, int Vectors>
  static HWY_INLINE void add_run(TileReader<Rows>& reader, const gemm::Run& run,
                                 Floats (&sums)[Rows][Vectors]) {
    constexpr std::int64_t kStepBytes = sizeof(typename Self::Lane);
    constexpr std::int64_t kTurnBytes = Self::kTurnSteps * kStepBytes;
    const std::int64_t end = run.offset + (run.words * kWordBytes);
    const std::int64_t rest =
        Self::kTurnSteps == 1 ? 0 : (run.words * kWordBytes) & (kTurnBytes - 1);
    std::int64_t offset = run.offset;
    for (; offset != end - rest; offset += kTurnBytes) {
      Self::add_turn(reader, offset, sums);
      if constexpr (Vectors == Self::kVectors && Rows > 1) {
        prefetch(reader.upcoming);
        reader.upcoming += reader.upcoming_step;
      }
    }
    HWY_UNROLL(1)
    for (; Self::kTurnSteps > 1 && offset != end; offset += kStepBytes) {
      Self::add_step(reader, offset, sums);
    }
  }

  /// Computes a tile's sums. `Loaded` counts the vectors of weights in each step.
  template <int Loaded, int Rows, int Vectors>
  static HWY_INLINE void compute(const Pass& pass, TileReader<Rows>& reader,
                                 Strided<const float> start, Floats (&sums)[Rows][Vectors]) {
    start_tile(start, sums);
    for (const gemm::Run& run : pass.rows.runs) Self::add_run(reader, run, sums);
  }
};

/// The sums of a shallow product take so little time that the loop around them has to be lean.
template <class Self, int Rows, int Vectors>
  requires(Self::kEnding == Ending::Never)
HWY_NOINLINE HWY_FLATTEN void run_tiles(const Pass& pass, Progress& progress, std::int64_t tiles) {
  const gemm::Run run = pass.rows.runs.front();
  const std::int64_t stride = pass.rows.stride;
  const float* const weights = pass.weights;
  Strided<const float> start{pass.start[progress.row], pass.start.stride};
  Strided<float> target{pass.sums[progress.row], pass.sums.stride};
  TileReader<Rows> reader(pass, progress);
  progress.row += tiles * Rows;
  progress.in_line += (tiles - 1) * Rows;
  for (const std::byte* first = reader.rows[0]; tiles > 0; --tiles, first += Rows * stride) {
    for_tile<Rows, 1>([&](int r, int) HWY_ATTR { reader.rows[r] = first + (r * stride); });
    reader.weights = weights;
    Floats sums[Rows][Vectors];
    start_tile(start, sums);
    Self::add_run(reader, run, sums);
    store_tile(sums, target);
    start.data = start[Rows];
    target.data = target[Rows];
  }
  progress.upcoming = reader.upcoming;
}

template <class Self, int Rows, int Loaded>
  requires(Self::kEnding != Ending::Never)
HWY_NOINLINE HWY_FLATTEN void run_tiles(const Pass& pass, Progress& progress, std::int64_t tiles) {
  constexpr int kVectors = Self::sum_vectors(Loaded);
  const std::size_t last = pass.panel.columns - ((kVectors - 1) * kLanes);
  Progress at = progress;
  for (; tiles > 0; --tiles, at.row += Rows) {
    TileReader<Rows> reader(pass, at);
    Floats sums[Rows][kVectors];
    Self::template compute<Loaded>(pass, reader, {pass.start[at.row], pass.start.stride}, sums);
    at.upcoming = reader.upcoming;
    if (pass.scaling.columns != nullptr) {
      scale_tile<Self::kHasIntegerSums>(sums, pass.scaling, at.row, Rows);
    }
    if (pass.sums.data != nullptr) {
      store_tile(sums, {pass.sums[at.row], pass.sums.stride});
    } else if constexpr (Self::kEnding == Ending::InRegisters) {
      finish_tile(sums, *pass.finish, pass.finish->moved(pass.place, at.row, 0), Rows, last);
    } else {
      finish_in_memory(sums, *pass.finish, pass.finish->moved(pass.place, at.row, 0), Rows, last);
    }
  }
  progress = at;
}

/// Spreads the fetching of the upcoming weights evenly over the pass.
inline std::int64_t upcoming_step(const Pass& pass, std::int64_t tiles, std::int64_t turn_steps) {
  constexpr std::int64_t kCacheLine = 64;
  if (pass.upcoming.empty()) return 0;
  std::int64_t fetches = 0;
  for (const gemm::Run& run : pass.rows.runs) fetches += tiles * (run.words / turn_steps);
  const auto bytes = static_cast<std::int64_t>(pass.upcoming.size_bytes());
  return bytes >= kCacheLine * fetches ? kCacheLine : (bytes + fetches) / (fetches + 1);
}

/// A Tile's `run`.
template <class Self, int Vectors = Self::kVectors>
void run_pass(const Pass& pass) {
  if constexpr (Vectors > 1) {
    const auto step_bytes = pass.panel.width * std::int64_t{sizeof(typename Self::Lane)};
    if (step_bytes < Vectors * kLanes * kWordBytes) return run_pass<Self, Vectors - 1>(pass);
  }
  constexpr int kRows = Self::height(Vectors);
  const gemm::Rows& rows = pass.rows;
  const bool in_first_line = pass.first_row < rows.per_line;
  Progress at{
      0,
      in_first_line ? rows.data : rows.data + (pass.first_row / rows.per_line * rows.line_stride),
      in_first_line ? pass.first_row : pass.first_row % rows.per_line,
      reinterpret_cast<std::uintptr_t>(pass.upcoming.empty() ? pass.weights : pass.upcoming.data()),
      upcoming_step(pass, (pass.row_count + kRows - 1) / kRows, Self::kTurnSteps)};
  // A single row is slow, so 7 rows go as 4 and 3, and 8 as 4 and 4.
  std::int64_t full = pass.row_count / kRows;
  const std::int64_t rest = pass.row_count % kRows;
  if (kRows == 6 && full > 0 && (rest == 1 || rest == 2)) --full;
  if (full > 0) run_tiles<Self, kRows, Vectors>(pass, at, full);
  const auto left = [&] { return pass.row_count - at.row; };
  if constexpr (kRows > 4) {
    if (left() >= 4 && left() != 6) run_tiles<Self, 4, Vectors>(pass, at, left() / 4);
  }
  constexpr int kFewRows = kRows > 4 ? 3 : 2;
  if (left() >= kFewRows) run_tiles<Self, kFewRows, Vectors>(pass, at, left() / kFewRows);
  if (left() > 0) run_tiles<Self, 1, Vectors>(pass, at, left());
}

template <class Self>
constexpr gemm::Tile tile_of() {
  return {run_pass<Self>, Self::kVectors};
}

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

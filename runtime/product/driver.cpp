#include "runtime/product/driver.h"

#include <utility>

#include "runtime/product/digits.h"
#include "runtime/product/int16_rounding.h"
#include "runtime/product/rounded_blocks.h"
#include "runtime/product/split.h"

namespace ingot::gemm {
namespace {

/// All rows of a block visit a stretch of a panel of at most this depth before the next stretch.
constexpr std::int64_t kStretchWords = 384;
static_assert(int16_words(kInt16Block) <= kStretchWords, "a scaled run cannot be cut");
/// A run is cut only at such a multiple, so that no tile's turn and no word of codes is torn apart.
constexpr std::int64_t kUncutWords = 8;
/// A multiple of every tile's height.
constexpr std::int64_t kRowGroup = 24;
constexpr std::int64_t kFewRows = 3 * kRowGroup;
/// For a block's sums between two stretches.
constexpr std::int64_t kPartialSumsBytes = 64 << 10;

std::int64_t widest_row_bytes() { return machine().tile_vectors * machine().lanes * kWordBytes; }

/// Whether the weights stay in the cache from one block of rows to the next.
bool are_resident(std::int64_t weight_bytes) { return weight_bytes <= machine().cache_bytes / 4; }

/// For rows that take so much of the cache.
std::int64_t most_block_rows(std::int64_t row_bytes) {
  const std::int64_t rows =
      std::min(machine().cache_bytes / 3 / row_bytes, kPartialSumsBytes / widest_row_bytes());
  return std::max(rows / kRowGroup * kRowGroup, kFewRows);
}

std::int64_t block_rows(const Product& product, std::int64_t row_bytes, bool weights_stay) {
  if (product.row_count <= kFewRows) return product.row_count;
  // With few rows at a time, data and results pass through memory in order. But each block expands
  // codes anew.
  if (weights_stay && (!product.weights->codes || product.weights->is_int16())) return kFewRows;
  // The blocks are equally large, since each reads all weights.
  return even_piece(product.row_count, most_block_rows(row_bytes), kRowGroup / 4);
}

/// Cuts a row into stretches: several whole runs, or a piece of one that is too long.
class Stretches {
 public:
  Stretches(std::span<const Run> runs, bool joins_runs) : left_(runs), joins_runs_(joins_runs) {}

  bool are_done() const { return left_.empty(); }

  /// The next one, and its depth. An absent run has only the latter.
  std::pair<std::span<const Run>, std::int64_t> take() {
    const Run& run = left_.front();
    if (run.is_absent()) return {std::exchange(left_, left_.subspan(1)).first(0), run.words};
    if (run.words > kStretchWords) {
      const std::int64_t rest = run.words - taken_;
      piece_ = {run.offset + (taken_ * kWordBytes),
                std::min(rest, even_piece(rest, kStretchWords, kUncutWords))};
      taken_ = piece_.words == rest ? 0 : taken_ + piece_.words;
      if (taken_ == 0) left_ = left_.subspan(1);
      return {{&piece_, 1}, piece_.words};
    }
    std::size_t count = 0;
    std::int64_t words = 0;
    while (count < left_.size() && words + left_[count].words <= kStretchWords &&
           !left_[count].is_absent() && (joins_runs_ || count == 0)) {
      words += left_[count++].words;
    }
    return {std::exchange(left_, left_.subspan(count)).first(count), words};
  }

 private:
  std::span<const Run> left_;
  bool joins_runs_;
  std::int64_t taken_ = 0;
  Run piece_{};
};

/// Few rows multiply the codes as they stream in. More share a stretch that is expanded in the
/// cache.
void run_on_codes(Pass& pass, const Weights& weights, std::int64_t index, IndexRange steps,
                  std::byte* scratch) {
  const std::int64_t bits = weights.codes->bits;
  pass.weights =
      weights.panels.data(index) + (steps.begin * bits / (8 * kWordBytes) * pass.panel.width);
  pass.codes = weights.codes->of_panel(index);
  pass.codes.first_step = steps.begin;
  if (pass.row_count <= kMostCodeRows && !weights.codes->zero_points && !weights.is_int16())
    return weights.tile->run(pass);
  auto* const expanded = reinterpret_cast<float*>(scratch + kPartialSumsBytes);
  expand_codes(pass, bits, steps.size(), expanded);
  pass.weights = expanded;
  f32_tile().run(pass);
}

/// Takes a block, which starts at this row of the product, through all stretches of one panel.
void multiply_panel(const Product& product, std::int64_t top, Pass& pass, std::int64_t index,
                    bool fetches, std::byte* scratch) {
  const Weights& weights = *product.weights;
  const Panels::Panel& panel = pass.panel = weights.panels[index];
  const float* const end = weights.panels.data(weights.panels.count());
  Strided<float> target;
  Strided partial{reinterpret_cast<float*>(scratch),
                  panel.is_paired ? whole_vectors(panel.columns) : panel.width};
  if (product.sums.data != nullptr) {
    partial =
        target = {product.sums[top] + (panel.column - product.sums_column), product.sums.stride};
  } else {
    pass.place = product.finish->moved(product.place, top, panel.column);
  }
  pass.start = {product.start != nullptr ? product.start + panel.column : nullptr};
  Scaling scaling = product.scaling.moved(top, panel.column);
  if (pass.rows.are_scaled) {
    scaling = {weights.codes->scales.data(index), std::exchange(pass.start.data, nullptr)};
  }
  const bool reads_codes = weights.codes && !pass.rows.are_scaled;
  const std::span<const Run> all_runs = pass.rows.runs;
  std::int64_t done = 0;
  for (Stretches stretches(all_runs, !reads_codes); !stretches.are_done();) {
    const auto [runs, words] = stretches.take();
    // Each tap's codes start a word.
    const std::int64_t first = std::exchange(
        done, done + (reads_codes && weights.is_int16() ? round_up(words, 2) : words));
    if (runs.empty()) continue;
    const bool is_last = stretches.are_done();
    pass.rows.runs = runs;
    pass.sums = is_last ? target : partial;
    pass.scaling = is_last ? scaling : Scaling();
    if (reads_codes) {
      run_on_codes(pass, weights, index, {first, first + words}, scratch);
    } else {
      pass.weights = weights.panels.data(index) + (first * panel.width);
      const float* const next = pass.weights + (words * panel.width);
      pass.upcoming = {next, next + (fetches ? std::min(words * panel.width, end - next) : 0)};
      weights.tile->run(pass);
    }
    pass.start = {partial.data, partial.stride};
  }
  pass.rows.runs = all_runs;
}

/// Scales these rows of one run of floats.
bool scale_block(const Rows& rows, IndexRange block, Strided<std::byte> scaled) {
  const Run run = rows.runs.front();
  for (std::int64_t row = block.begin, count = 0; row < block.end; row += count) {
    const std::int64_t in_line = row % rows.per_line;
    count = std::min(block.end - row, rows.per_line - in_line);
    const std::byte* first =
        rows.data + (row / rows.per_line * rows.line_stride) + (in_line * rows.stride) + run.offset;
    if (!scale_rows({reinterpret_cast<const float*>(first), rows.stride / kWordBytes}, count,
                    run.words, {scaled[row - block.begin], scaled.stride})) {
      return false;
    }
  }
  return true;
}

/// Calls `work` with what each of the ranges, which are in order, has of `rows`.
template <class Work>
void for_each_overlap(std::span<const IndexRange> ranges, IndexRange rows, const Work& work) {
  for (auto range = std::ranges::upper_bound(ranges, rows.begin, {}, &IndexRange::end);
       range != ranges.end() && range->begin < rows.end; ++range) {
    work({std::max(range->begin, rows.begin), std::min(range->end, rows.end)});
  }
}

/// The rows at these positions among all that the ranges hold.
std::vector<IndexRange> rows_at(std::span<const IndexRange> ranges, IndexRange positions) {
  std::vector<IndexRange> rows;
  std::int64_t passed = 0;
  for (const IndexRange& range : ranges) {
    const std::int64_t begin = std::max<std::int64_t>(positions.begin - passed, 0);
    const std::int64_t end = std::min(positions.end - passed, range.size());
    if (begin < end) rows.push_back({range.begin + begin, range.begin + end});
    passed += range.size();
  }
  return rows;
}

std::int64_t depth_of(const Rows& rows) {
  std::int64_t depth = 0;
  for (const Run& run : rows.runs) depth += run.words;
  return depth;
}

}  // namespace

void run_batch(const Tile& tile, Pass pass, std::int64_t count, std::int64_t data_advance,
               std::int64_t sums_advance) {
  const std::int64_t weight_words = depth_of(pass.rows) * pass.panel.width;
  for (; count > 0; --count) {
    tile.run(pass);
    pass.rows.data += data_advance;
    pass.weights += weight_words;
    if (pass.start.data != nullptr) pass.start.data += sums_advance;
    pass.sums.data += sums_advance;
    pass.scaling = pass.scaling.moved(0, pass.panel.width);
    pass.upcoming = {pass.upcoming.data() + pass.upcoming.size(), pass.upcoming.size()};
  }
}

Product Product::of_rows(IndexRange part) const {
  Product result = *this;
  result.rows.data += part.begin * rows.stride;
  result.row_count = part.size();
  result.scaling = scaling.moved(part.begin, 0);
  result.sums.data = sums[part.begin];
  if (finish != nullptr) result.place = finish->moved(place, part.begin, 0);
  return result;
}

std::int64_t int16_scratch_bytes(std::int64_t depth) {
  // Shorter rows go in taller blocks.
  const std::int64_t scaled =
      std::max(kFewRows * scaled_row_bytes(depth), machine().cache_bytes / 3);
  return kPartialSumsBytes + aligned_size(std::max(kStretchWords * widest_row_bytes(), scaled));
}

std::int64_t product_scratch_bytes(const Weights& weights) {
  if (weights.is_int16()) return int16_scratch_bytes(2 * weights.panels.depth());
  if (!weights.codes) return kPartialSumsBytes;
  const std::int64_t blocks = ceil_divide(weights.panels.depth(), weights.codes->bits);
  const std::int64_t rounded = (kFewRows * blocks * std::int64_t{sizeof(RoundedBlock)}) +
                               unpacked_panel_bytes(blocks * BlockRounding::kBlock);
  return kPartialSumsBytes + aligned_size(std::max(kStretchWords * widest_row_bytes(), rounded));
}

void multiply(const Product& product, IndexRange panels, std::byte* scratch) {
  if (product.row_count == 0) return;
  if (product.rounds_blocks) {
    return multiply_rounded_blocks(product, panels,
                                   std::span(scratch, product_scratch_bytes(*product.weights)));
  }
  if (product.weights->codes && multiply_in_digits(product, panels, {scratch, kPartialSumsBytes}))
    return;
  const Weights& weights = *product.weights;
  const std::int64_t depth = depth_of(product.rows);
  if (product.row_count == 1 && weights.tile->run_single_row != nullptr &&
      product.rows.runs.size() == 1 && product.start != nullptr && product.sums.data != nullptr &&
      product.sums_column == 0 && product.scaling.columns == nullptr) {
    const auto* row =
        reinterpret_cast<const float*>(product.rows.data + product.rows.runs[0].offset);
    return weights.tile->run_single_row(
        {row, depth, &weights.panels, panels, product.start, product.sums.data});
  }
  const bool stays = are_resident(
      (weights.panels.data(panels.end) - weights.panels.data(panels.begin)) * kWordBytes);
  const bool scales =
      weights.is_int16() && !product.rows.are_scaled && product.rows.runs.size() == 1;
  const std::int64_t row_bytes =
      scales ? scaled_row_bytes(depth) : std::min(depth * kWordBytes, product.rows.stride);
  const bool is_one_pass =
      panels.size() == 1 && depth <= kStretchWords && (!weights.codes || product.rows.are_scaled);
  const std::int64_t block =
      is_one_pass ? product.row_count : block_rows(product, row_bytes, stays);
  std::vector<Run> scaled_runs;
  if (scales) append_scaled_runs(scaled_runs, 0, depth);
  const IndexRange all{0, product.row_count};
  const std::span wanted = product.wanted.empty() ? std::span(&all, 1) : product.wanted;
  const Strided<std::byte> scaled{scratch + kPartialSumsBytes, row_bytes};
  Pass pass{.finish = product.finish};
  for (std::int64_t top = wanted.front().begin; top < wanted.back().end; top += block) {
    const IndexRange rows{top, top + block};
    bool is_scaled = scales;
    for_each_overlap(wanted, rows, [&](IndexRange piece) {
      is_scaled =
          is_scaled && scale_block(product.rows, piece, {scaled[piece.begin - top], scaled.stride});
    });
    pass.rows = is_scaled ? Rows{.data = scaled.data,
                                 .stride = scaled.stride,
                                 .runs = scaled_runs,
                                 .are_scaled = true}
                          : product.rows;
    for (std::int64_t index = panels.begin; index < panels.end; ++index) {
      for_each_overlap(wanted, rows, [&](IndexRange piece) {
        pass.first_row = piece.begin - (is_scaled ? top : 0);
        pass.row_count = piece.size();
        multiply_panel(product, piece.begin, pass, index, top == wanted.front().begin || !stays,
                       scratch);
      });
    }
  }
}

void multiply_on_threads(const Product& product, std::byte* scratch) {
  // Threads that share out the rows keep their data in their own caches from layer to layer. But
  // each then reads all weights, which takes as long as multiplying so many rows.
  constexpr std::int64_t kLeastOwnRows = 48;
  const Panels& panels = product.weights->panels;
  std::int64_t rows = product.wanted.empty() ? product.row_count : 0;
  for (const IndexRange& range : product.wanted) rows += range.size();
  // The weights for a few rows come from afar, which a second core repays sooner.
  const std::int64_t waiting =
      std::max<std::int64_t>(kMostCodeRows / std::max<std::int64_t>(rows, 1), 1);
  const Split split({.rows = rows,
                     .panels = panels.count(),
                     .cost = depth_of(product.rows) * panels[0].vectors * waiting,
                     .least_rows = kLeastOwnRows});
  const std::int64_t own_bytes = product_scratch_bytes(*product.weights);
  split.run([&](const Share& share) {
    const std::vector<IndexRange> wanted = rows_at(product.wanted, share.rows);
    Product own = wanted.empty() ? product.of_rows(share.rows) : product;
    own.wanted = wanted;
    multiply(own, share.panels, scratch + (thread_index() * own_bytes));
  });
}

}  // namespace ingot::gemm

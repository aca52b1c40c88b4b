#include "runtime/kernels/gemm/product.h"

namespace ingot::gemm {
namespace {

/// All rows of a block visit a stretch of a panel of at most this depth before the next stretch.
constexpr std::int64_t kStretchWords = 384;
/// A multiple of every tile's height.
constexpr std::int64_t kRowGroup = 24;
constexpr std::int64_t kFewRows = 3 * kRowGroup;

/// Whether the weights stay in the cache from one block of rows to the next.
bool are_resident(std::int64_t weight_bytes) { return weight_bytes <= machine().cache_bytes / 4; }

std::int64_t block_rows(const Product& product, std::int64_t weight_bytes, bool is_one_pass) {
  if (is_one_pass) return product.row_count;
  // With few rows at a time, data and results pass through memory in order.
  if (are_resident(weight_bytes)) return kFewRows;
  const std::int64_t row_bytes =
      std::min(product.weights->depth() * kWordBytes, product.rows.stride);
  const auto most_sums = static_cast<std::int64_t>(kProductScratchBytes) /
                         (machine().tile_vectors * machine().lanes * kWordBytes);
  const std::int64_t groups =
      std::min(machine().cache_bytes / 3 / row_bytes, most_sums) / kRowGroup;
  // The blocks are equally large, since each reads all weights.
  const std::int64_t most = std::max(groups * kRowGroup, kFewRows);
  const std::int64_t rows = ceil_divide(product.row_count, ceil_divide(product.row_count, most));
  return ceil_divide(rows, kRowGroup / 4) * (kRowGroup / 4);
}

/// Takes the first stretch off the runs, and returns it with its depth.
std::pair<std::span<const Run>, std::int64_t> take_stretch(std::span<const Run>& runs) {
  std::size_t count = 0;
  std::int64_t words = 0;
  while (count < runs.size() && words + runs[count].words <= kStretchWords) {
    words += runs[count++].words;
  }
  const std::span<const Run> stretch = runs.first(count);
  runs = runs.subspan(count);
  return {stretch, words};
}

}  // namespace

void append_run(std::vector<Run>& runs, std::int64_t offset, std::int64_t words) {
  while (words > 0) {
    const std::int64_t share = ceil_divide(words, ceil_divide(words, kStretchWords));
    // No pair of words is torn apart.
    const std::int64_t piece = std::min(words, share + (share % 2));
    runs.push_back({offset, piece});
    offset += piece * kWordBytes;
    words -= piece;
  }
}

void multiply(const Product& product, std::int64_t first, std::int64_t last, std::byte* scratch) {
  const Panels& weights = *product.weights;
  const float* const end = weights.data(last);
  const std::int64_t weight_bytes = (end - weights.data(first)) * kWordBytes;
  const std::int64_t block =
      block_rows(product, weight_bytes, last == first + 1 && weights.depth() <= kStretchWords);
  auto* const partial_sums = reinterpret_cast<float*>(scratch);
  Pass pass{.rows = product.rows,
            .is_int8 = product.scales != nullptr,
            .row_scales = product.row_scales,
            .finish = product.finish};
  for (; pass.first_row < product.row_count; pass.first_row += block) {
    pass.row_count = std::min(block, product.row_count - pass.first_row);
    pass.weights = weights.data(first);
    const bool fetches = pass.first_row == 0 || !are_resident(weight_bytes);
    for (std::int64_t index = first; index < last; ++index) {
      pass.panel = weights[index];
      const std::int64_t width = pass.panel.width;
      pass.start = product.start + pass.panel.column;
      pass.start_stride = 0;
      if (pass.is_int8) {
        pass.scales = product.scales + pass.panel.column;
        pass.shifts = product.shifts + pass.panel.column;
      }
      pass.place = product.finish->moved(product.place, pass.first_row, pass.panel.column);
      for (std::span<const Run> runs = product.rows.runs; !runs.empty();) {
        const auto [stretch, words] = take_stretch(runs);
        const float* const next = pass.weights + (words * width);
        pass.rows.runs = stretch;
        pass.sums = runs.empty() ? nullptr : partial_sums;
        pass.upcoming = {next, next + (fetches ? std::min(words * width, end - next) : 0)};
        run_pass(pass);
        pass.weights = next;
        pass.start = partial_sums;
        pass.start_stride = pass.panel.vectors * machine().lanes;
      }
    }
  }
}

}  // namespace ingot::gemm

#include "runtime/kernels/movement/copy_plan.h"

#include <array>

#include "runtime/cpu/threads.h"

namespace ingot {
namespace {

/// Every merged loop at least doubles an int64's worth of elements, and the plane adds two.
constexpr std::size_t kMaxLoops = 66;

/// What a block reads and writes stays within the first-level cache.
constexpr std::int64_t kBlockBytes = 8192;

/// Long enough to hide the start of a `memcpy`, and short enough to share among threads.
constexpr std::int64_t kRunBytes = 65536;

}  // namespace

CopyPlan::CopyPlan(const StridedView& source, const StridedView& target, ElementType type)
    : width_(byte_width(type)),
      source_offset_(source.offset),
      target_offset_(target.offset),
      loops_(merged_loops(source, target)) {
  Loop columns{1, 1, 1};
  if (!loops_.empty() && loops_.back().target == 1) {
    columns = loops_.back();
    loops_.pop_back();
  }
  if (!plan_transposition(columns, type)) plan_rows(columns, type);
  for (const Loop& loop : loops_) block_count_ *= loop.extent;
}

std::vector<CopyPlan::Loop> CopyPlan::merged_loops(const StridedView& source,
                                                   const StridedView& target) {
  std::vector<Loop> loops;
  for (std::size_t axis = 0; axis < source.extents.size(); ++axis) {
    Loop loop{source.extents[axis], source.strides[axis], target.strides[axis]};
    if (loop.extent == 1) continue;
    if (!loops.empty() && loops.back().source == loop.source * loop.extent &&
        loops.back().target == loop.target * loop.extent) {
      loop.extent *= loops.back().extent;
      loops.pop_back();
    }
    loops.push_back(loop);
  }
  return loops;
}

bool CopyPlan::plan_transposition(const Loop& columns, ElementType type) {
  const auto rows = std::ranges::find(loops_, 1, &Loop::source);
  const bool fills_long_rows = columns.source == 0 && columns.extent > kMaxInterleaved;
  if (columns.source == 1 || fills_long_rows || rows == loops_.end()) return false;
  block_ = {rows->extent, columns.extent, 1, columns.source, rows->target};
  copier_ = transposing_copier(block_, type);
  if (copier_ == nullptr) copier_ = row_copier(block_, type);
  loops_.erase(rows);
  const auto side_beside = [&](std::int64_t other) {
    return std::max<std::int64_t>(kBlockBytes / width_ / other / kLeastCutSide, 1) * kLeastCutSide;
  };
  const std::int64_t block_columns = std::min(block_.columns, side_beside(block_.rows));
  cut_into_blocks(side_beside(block_columns), block_columns);
  return true;
}

void CopyPlan::plan_rows(const Loop& columns, ElementType type) {
  Loop rows;
  if (!loops_.empty()) {
    rows = loops_.back();
    loops_.pop_back();
  }
  block_ = {rows.extent, columns.extent, rows.source, columns.source, rows.target};
  copier_ = row_copier(block_, type);
  cut_into_blocks(ceil_divide(kBlockBytes / width_, columns.extent), kRunBytes / width_);
}

void CopyPlan::cut_into_blocks(std::int64_t rows, std::int64_t columns) {
  rows = std::min(rows, block_.rows);
  columns = std::min(columns, block_.columns);
  loops_.push_back({block_.rows / rows, rows * block_.source_row, rows * block_.target_row});
  loops_.push_back({block_.columns / columns, columns * block_.source_column, columns});
  last_rows_ = rows + (block_.rows % rows);
  last_columns_ = columns + (block_.columns % columns);
  block_.rows = rows;
  block_.columns = columns;
}

void CopyPlan::run(const std::byte* source, std::byte* target) const {
  parallel_for(
      block_count_, block_.rows * block_.columns,
      [&](std::int64_t begin, std::int64_t end) { run_blocks(begin, end, source, target); });
}

void CopyPlan::run_blocks(std::int64_t begin, std::int64_t end, const std::byte* source,
                          std::byte* target) const {
  const std::size_t depth = loops_.size();
  std::array<std::int64_t, kMaxLoops> index;
  std::int64_t from = source_offset_;
  std::int64_t to = target_offset_;
  std::int64_t rest = begin;
  for (std::size_t k = depth; k-- > 0;) {
    index[k] = 0;
    if (rest == 0) continue;
    index[k] = rest % loops_[k].extent;
    rest /= loops_[k].extent;
    from += index[k] * loops_[k].source;
    to += index[k] * loops_[k].target;
  }
  for (std::int64_t block = begin; block < end; ++block) {
    Plane plane = block_;
    if (index[depth - 2] + 1 == loops_[depth - 2].extent) plane.rows = last_rows_;
    if (index[depth - 1] + 1 == loops_[depth - 1].extent) plane.columns = last_columns_;
    copier_(plane, source + (from * width_), target + (to * width_));
    for (std::size_t k = depth; k-- > 0;) {
      const std::int64_t step = index[k] + 1 < loops_[k].extent ? 1 : -index[k];
      index[k] += step;
      from += step * loops_[k].source;
      to += step * loops_[k].target;
      if (step == 1) break;
    }
  }
}

}  // namespace ingot

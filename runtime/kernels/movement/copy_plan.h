// A strided copy, planned once: its axes merged, and its inner two cut into blocks that fit the
// cache and that threads share.
#pragma once

#include <vector>

#include "ir/ops/shape/strided_view.h"
#include "runtime/kernels/movement/plane.h"

namespace ingot {

class CopyPlan {
 public:
  /// The views have the same extents, and none of them is zero. The target's strides are positive
  /// and descend.
  CopyPlan(const StridedView& source, const StridedView& target, ElementType type);

  /// Allocates nothing. The two may be one tensor if the views do not meet.
  void run(const std::byte* source, std::byte* target) const;

 private:
  /// Strides count elements.
  struct Loop {
    std::int64_t extent = 1;
    std::int64_t source = 0;
    std::int64_t target = 0;
  };

  static std::vector<Loop> merged_loops(const StridedView& source, const StridedView& target);
  bool plan_transposition(const Loop& columns, ElementType type);
  void plan_rows(const Loop& columns, ElementType type);
  void cut_into_blocks(std::int64_t rows, std::int64_t columns);
  void run_blocks(std::int64_t begin, std::int64_t end, const std::byte* source,
                  std::byte* target) const;

  std::int64_t width_;
  std::int64_t source_offset_;
  std::int64_t target_offset_;
  /// Over blocks. The last two step through a plane's rows and columns.
  std::vector<Loop> loops_;
  std::int64_t block_count_ = 1;
  Plane block_{};
  /// The last block on each side of a plane takes in the remainder, so that none is thin.
  std::int64_t last_rows_ = 0;
  std::int64_t last_columns_ = 0;
  PlaneCopier copier_ = nullptr;
};

}  // namespace ingot

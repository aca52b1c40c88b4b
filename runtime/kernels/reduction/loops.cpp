#include "runtime/kernels/reduction/loops.h"

#include <algorithm>

#include "runtime/cpu/threads.h"

namespace ingot::reduction {

void run_loop(Loop loop, const AxisSplit& split, std::int64_t output_size, std::int64_t cost,
              const float* x, float* y) {
  const auto run_block = [&](std::int64_t outer, std::int64_t outer_count, std::int64_t column,
                             std::int64_t column_count) {
    loop(x + (outer * split.size * split.inner) + column,
         y + (outer * output_size * split.inner) + column,
         {static_cast<std::size_t>(outer_count), static_cast<std::size_t>(split.size),
          static_cast<std::size_t>(split.inner), static_cast<std::size_t>(column_count)});
  };
  constexpr std::int64_t kCacheLine = 16;
  const std::int64_t strips = (split.inner + kCacheLine - 1) / kCacheLine;
  if (split.outer >= strips) {
    parallel_for(split.outer, split.size * split.inner * cost,
                 [&](std::int64_t begin, std::int64_t end) {
                   run_block(begin, end - begin, 0, split.inner);
                 });
  } else {
    parallel_for(strips, split.outer * split.size * kCacheLine * cost,
                 [&](std::int64_t begin, std::int64_t end) {
                   const std::int64_t column = begin * kCacheLine;
                   run_block(0, split.outer, column,
                             std::min(end * kCacheLine, split.inner) - column);
                 });
  }
}

}  // namespace ingot::reduction

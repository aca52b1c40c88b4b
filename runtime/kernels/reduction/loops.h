// The vector loops that work along the middle axis of an [outer, size, inner] tensor.
#pragma once

#include <cstddef>

#include "ir/extents.h"

namespace ingot::reduction {

/// A part of such a tensor, from the element that a loop's pointer names.
struct Block {
  std::size_t outer;
  std::size_t size;
  std::size_t inner;
  /// How many of the `inner` columns belong to the part.
  std::size_t columns;
};

using Loop = void (*)(const float* x, float* y, Block block);

enum class Fold { Sum, SumOfSizes, SumOfSquares, Product, Minimum, Maximum, LogSumExp };

/// Its output is [outer, 1, inner].
Loop find_fold_loop(Fold fold);

/// Their output has the input's shape, and may be the same memory.
Loop find_softmax_loop(bool logarithmic);
Loop find_running_sum_loop(bool exclusive, bool reverse);
Loop find_norm_loop(std::int64_t p);

/// Shares the whole tensor among the threads. `output_size` is the output's middle axis, and `cost`
/// the work for one element, in additions.
void run_loop(Loop loop, const AxisSplit& split, std::int64_t output_size, std::int64_t cost,
              const float* x, float* y);

}  // namespace ingot::reduction

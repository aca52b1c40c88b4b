// Places buffers with known lifetimes in one block of memory.
#pragma once

#include <cstddef>
#include <vector>

namespace ingot {

struct Lifetime {
  std::size_t bytes;
  /// The step that writes the buffer, and the last that reads it.
  std::size_t first_step;
  std::size_t last_step;
};

struct ArenaLayout {
  std::vector<std::size_t> offsets;  ///< Multiples of kTensorAlignment.
  std::size_t bytes = 0;
};

/// Buffers that are alive in the same step do not overlap. They must be sorted by `first_step`.
ArenaLayout lay_out_arena(const std::vector<Lifetime>& buffers);

}  // namespace ingot

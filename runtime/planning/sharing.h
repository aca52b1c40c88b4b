// Finds the copies that a plan can do without, because their source and target can share memory.
#pragma once

#include "runtime/planning/plan.h"

namespace ingot {

/// A value that its kernel writes straight into a Concat's result.
struct Part {
  const Value* whole;
  std::size_t offset;  ///< In bytes.
};

/// Both are by value id.
struct Sharing {
  std::vector<bool> in_arena;
  std::vector<std::optional<Part>> parts;
};

/// Turns into views the steps that only copy out one run of their input, and lets kernels spread
/// their rows over a Concat's result. What the caller gets shares memory with neither.
Sharing share_memory(const Graph& graph, Plan& plan);

}  // namespace ingot

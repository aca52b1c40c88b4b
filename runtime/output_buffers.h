// The caller's memory for a run's outputs.
#pragma once

#include "runtime/session.h"

namespace ingot {

/// Raises Invalid if two buffers overlap, or if there are more of them than outputs.
void require_separate(const Graph& graph, OutputBuffers buffers);

/// The buffers, with those left empty that a kernel cannot write while the graph runs.
std::vector<std::span<std::byte>> for_kernels(OutputBuffers buffers, const Feed& feed);

/// Replaces each tensor that fits its buffer by one that lies there.
void move_into(OutputBuffers buffers, std::vector<Datum>& results);

}  // namespace ingot

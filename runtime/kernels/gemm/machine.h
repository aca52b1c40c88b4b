// What the blocking of products and the choice between methods know about this CPU.
#pragma once

#include <cstdint>

namespace ingot::gemm {

struct Machine {
  std::int64_t lanes;         ///< The floats in a vector.
  std::int64_t tile_vectors;  ///< The width of the widest tile of sums that fits the registers.
  std::int64_t cache_bytes;   ///< One core's second-level cache.
  bool has_vnni;              ///< Whether `multiply` takes int8. With AMX, oneDNN is faster.
};

const Machine& machine();

/// The vectors that hold so many floats.
inline std::int64_t vectors_for(std::int64_t count) {
  return (count + machine().lanes - 1) / machine().lanes;
}

}  // namespace ingot::gemm

// What the blocking of products and the choice between methods know about this CPU. It follows
// oneDNN's limit on instruction sets.
#pragma once

#include <cstdint>

namespace ingot {

/// How a CPU multiplies integers.
enum class DotProducts {
  Pairs,    ///< Two products at a time. Those of bytes are added in 16 bits.
  Vnni256,  ///< AVX-VNNI, without AVX-512.
  Vnni512,
  Amx,  ///< It has AVX-512 VNNI too.
};

struct Machine {
  std::int64_t lanes;         ///< The floats in a vector.
  std::int64_t tile_vectors;  ///< The width of the widest tile of sums that fits the registers.
  std::int64_t cache_bytes;   ///< One core's second-level cache.
  DotProducts dot_products;
  /// A core starts only one integer vector multiplication at a time, as Zen 1 and 2 do.
  bool has_one_multiplier;
  bool has_bf16;

  bool has_vnni() const { return dot_products != DotProducts::Pairs; }
  /// Whether Ingot's VNNI tile is the fastest way to multiply bytes. With AMX, oneDNN is.
  bool prefers_vnni() const { return has_vnni() && dot_products != DotProducts::Amx; }
};

const Machine& machine();

/// The vectors that hold so many floats.
inline std::int64_t vectors_for(std::int64_t count) {
  return (count + machine().lanes - 1) / machine().lanes;
}

/// The count, rounded up to whole vectors of floats.
inline std::int64_t whole_vectors(std::int64_t count) {
  return vectors_for(count) * machine().lanes;
}

}  // namespace ingot

// Data that is rounded in blocks, as BlockRounding defines it, times weights that are codes. Each
// block's sums are exact integers, which are then scaled and added up as floats.
#pragma once

#include "ir/ops/fused/block_rounding.h"
#include "runtime/product/driver.h"

namespace ingot::gemm {

struct RoundedBlock {
  /// For four-bit weights, each eight list their even steps and then their odd ones.
  std::array<std::int8_t, BlockRounding::kBlock> codes;
  /// What the sums start from, since the weights are read as unsigned.
  std::int32_t correction;
  float scale;
};

/// Whether this CPU gains by it. Eight-bit weights need VNNI, and four-bit ones AVX2.
bool has_rounded_blocks(std::int64_t bits);

inline std::int64_t unpacked_panel_bytes(std::int64_t depth) {
  return depth * machine().tile_vectors * machine().lanes;
}

/// Computes and finishes the panels' columns. The rows are a plain matrix of floats that
/// BlockRounding::suits, and `scratch` holds an unpacked panel and at least one row as blocks.
void multiply_rounded_blocks(const Product& product, IndexRange panels,
                             std::span<std::byte> scratch);

}  // namespace ingot::gemm

// Nodes between f32 tensors whose weights stay quantized.
#pragma once

#include "ir/ops/fused/layers.h"

namespace ingot {

/// How a matrix [rows, depth] is stored in three of a FusedLayer's slots. A weight stands for
/// (code - zero_point) * scale.
///
///   kWeights          s8 or s16 [rows, depth], or u8 [rows, ceil(depth / 2)] with two signed codes
///                     in a byte, the first in the low bits
///   kWeightScale      f32 [rows, blocks]
///   kWeightZeroPoint  optional: s8 [rows, blocks]
struct QuantizedRows {
  /// Blocks start at whole 32-bit words of codes.
  static constexpr std::int64_t kBlockMultiple = 8;

  std::int64_t bits = 8;  ///< 8 or 4. A table may have 16, with neither blocks nor zero points.
  std::int64_t depth = 0;
  /// How many neighbours in a row share a scale. The last block may be short. 0 is the whole row.
  std::int64_t block_size = 0;

  static void fields(auto& self, auto& visit) {
    visit.required("weight_bits", self.bits);
    visit.required("depth", self.depth);
    visit("block_size", self.block_size);
  }

  std::int64_t row_bytes() const { return bits == 4 ? ceil_divide(depth, 2) : depth * (bits / 8); }
  std::int64_t block_length() const { return block_size > 0 ? block_size : depth; }
  std::int64_t blocks() const { return ceil_divide(depth, block_length()); }

  /// Checks the attributes and the three inputs, and gives the number of rows.
  Dim check(const Operands& in) const;

  /// The reference meaning of one row.
  void dequantize(Inputs in, std::int64_t row, std::span<float> weights) const;
};

/// Multiplies [..., depth] by weights with a row for each output channel. Its inputs are in a
/// FusedLayer's slots.
struct FusedWeightsOnlyMatMul {
  static constexpr std::string_view kName = "FusedWeightsOnlyMatMul";
  static constexpr Signature kSignature{.inputs = {2, kVariadic},
                                        .types = {ElementType::F32},
                                        .traits = Trait::Internal | Trait::AnyRank};
  static constexpr std::size_t kFirstOperand = FusedLayer::kFirstOperand;

  QuantizedRows weights;
  Epilogue epilogue;
  /// The data goes through a BlockRounding first.
  bool rounds_data = false;

  static void fields(auto& self, auto& visit) {
    QuantizedRows::fields(self.weights, visit);
    Epilogue::fields(self.epilogue, visit);
    visit("rounds_data", self.rounds_data);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  static Dim multiply_adds(const Operands& in);
};

/// Gathers rows of a quantized table as f32. Its inputs are in a FusedLayer's slots: the data are
/// indices as Gather takes them, and there is no bias.
struct FusedEmbedding {
  static constexpr std::string_view kName = "FusedEmbedding";
  static constexpr Signature kSignature{.inputs = {2, FusedLayer::kFirstOperand},
                                        .types = {ElementType::I32, ElementType::I64},
                                        .traits = Trait::Internal | Trait::AnyRank};

  QuantizedRows weights;

  static void fields(auto& self, auto& visit) { QuantizedRows::fields(self.weights, visit); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

// Reads the constants behind a DequantizeLinear, in the forms that fused nodes take.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Weights of up to 8 bits with f32 scales. Unsigned codes and their zero points are moved alike,
/// so that both are signed.
class StoredWeights {
 public:
  /// Nothing unless the value is f32 and dequantized from such constants, which are not empty.
  static std::optional<StoredWeights> of(const Value& weights);

  const Extents& shape() const { return codes_.shape(); }
  /// 8, or 4 for anything up to 4.
  int bits() const {
    return codes_.type() == ElementType::I8 || codes_.type() == ElementType::U8 ? 8 : 4;
  }

  /// The axis along which scales differ. Absent if there is one scale.
  std::optional<std::int64_t> axis() const { return axis_; }
  /// 0 unless the scales have the codes' rank.
  std::int64_t block_size() const { return block_size_; }

  /// Whether each index of the axis has just one scale.
  bool is_scaled_along(std::int64_t axis) const {
    return !axis_ || (*axis_ == axis && block_size_ == 0);
  }

  /// s8.
  Tensor codes() const { return as_signed(codes_); }
  /// A scalar, a vector along the axis, or blocks.
  const Tensor& scales() const { return scales_; }
  /// s8 of the scales' shape. Absent if all are zero.
  std::optional<Tensor> zero_points() const;

 private:
  static Tensor as_signed(const Tensor& codes);

  Tensor codes_;
  Tensor scales_;
  Tensor zero_points_;
  std::optional<std::int64_t> axis_;
  std::int64_t block_size_ = 0;
};

}  // namespace ingot

// The SQNR alone, quickly enough for every tensor of a model.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// Figures above this are all rounding in f32, however far apart they lie.
inline constexpr double kRoundingDecibels = 90;
/// More than chance puts between two figures.
inline constexpr double kClearDecibels = 10;

/// Pools tensors of any type, which it compares as f32.
class ErrorPower {
 public:
  void add(const Tensor& reference, const Tensor& found);

  bool is_empty() const { return is_empty_; }
  bool has_other_shape() const { return has_other_shape_; }

  /// As in `LayerError`.
  double sqnr_db() const;

 private:
  double signal_ = 0;
  double error_ = 0;
  bool is_empty_ = true;
  bool has_other_shape_ = false;
};

}  // namespace ingot

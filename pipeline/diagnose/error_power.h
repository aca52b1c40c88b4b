// The SQNR alone, quickly enough for every tensor of a model.
#pragma once

#include "ir/tensor.h"

namespace ingot {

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

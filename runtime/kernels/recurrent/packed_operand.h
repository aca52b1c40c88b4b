// A recurrent layer's weights, biases or peepholes in the panels of panel_product.h.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// The input is seen as blocks of `rows` rows of `depth` values, a block for each gate and
/// direction. Zeros fill up each block's last panel, so a depth of one just pads the vectors.
class PackedOperand {
 public:
  PackedOperand(const KernelRequest& request, std::size_t slot, std::int64_t blocks,
                std::int64_t rows, std::int64_t depth);

  /// Packs this run's input, unless it is a constant, which is packed once. An omitted one is zero.
  void refresh(Inputs in);

  /// T is the input's type: f32 or s8.
  template <class T = float>
  const T* block(std::int64_t index) const {
    return (constant_ ? *constant_ : own_).bits<T>().data() + (index * block_size_);
  }

 private:
  template <class T>
  void pack_as(const Tensor& source, Tensor& packed) const;
  void pack(const Tensor& source, Tensor& packed) const;

  std::size_t slot_;
  std::int64_t rows_;
  std::int64_t depth_;
  std::int64_t block_size_;
  std::shared_ptr<const Tensor> constant_;
  Tensor own_;
};

}  // namespace ingot

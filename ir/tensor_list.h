// The items of a sequence.
#pragma once

#include <vector>

#include "ir/tensor.h"

namespace ingot {

/// Tensors of one element type, none of them borrowed. Copies share their storage, so that a loop
/// that appends to a copy of its list in each iteration takes constant time for each item.
class TensorList {
 public:
  TensorList() = default;
  TensorList(const std::vector<Tensor>& items);
  TensorList(std::initializer_list<Tensor> items) : TensorList(std::vector(items)) {}

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Tensor* begin() const;
  const Tensor* end() const { return begin() + size_; }
  const Tensor& front() const { return *begin(); }
  const Tensor& operator[](std::size_t index) const { return begin()[index]; }

  /// Changes no copy of this list. Raises Invalid for an item of another type.
  void push_back(const Tensor& item);

 private:
  struct Storage;

  std::shared_ptr<Storage> storage_;
  std::size_t size_ = 0;
};

}  // namespace ingot

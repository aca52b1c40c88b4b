// Lays out the weights of an .ingot file. Private to exporter/.
#pragma once

#include <unordered_map>

#include "ir/tensor.h"
#include "runtime/format/layout.h"

namespace ingot {

class WeightPool {
 public:
  /// The tensor's offset, which equal tensors share. Keeps the tensor, and copies no elements.
  std::uint64_t add(const Tensor& tensor);

  /// The tensors' elements with the padding between them, valid as long as the pool is.
  const std::vector<format::Bytes>& pieces() const { return pieces_; }

 private:
  struct Entry {
    Tensor tensor;
    std::uint64_t offset;
  };

  std::unordered_multimap<std::uint64_t, Entry> by_checksum_;
  std::vector<format::Bytes> pieces_;
  std::uint64_t size_ = 0;
};

}  // namespace ingot

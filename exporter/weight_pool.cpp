#include "exporter/weight_pool.h"

namespace ingot {

std::uint64_t WeightPool::add(const Tensor& tensor) {
  const format::Bytes elements(tensor.data(), tensor.byte_size());
  const std::uint64_t checksum = format::checksum({elements});
  for (auto [entry, end] = by_checksum_.equal_range(checksum); entry != end; ++entry) {
    if (entry->second.tensor == tensor) return entry->second.offset;
  }
  const format::Bytes padding = format::padding_after(size_);
  const std::uint64_t offset = size_ + padding.size();
  pieces_.push_back(padding);
  pieces_.push_back(elements);
  size_ = offset + elements.size();
  by_checksum_.emplace(checksum, Entry{tensor, offset});
  return offset;
}

}  // namespace ingot

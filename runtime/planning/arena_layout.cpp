#include "runtime/planning/arena_layout.h"

#include <map>
#include <set>

#include "ir/tensor.h"

namespace ingot {
namespace {

/// A best-fit allocator over a block that grows at its end.
class FreeList {
 public:
  std::size_t end() const { return end_; }

  std::size_t take(std::size_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      remove(offset, size);
      if (size > bytes) insert(offset + bytes, size - bytes);
      return offset;
    }
    std::size_t offset = end_;
    if (!by_offset_.empty()) {
      const auto [last, size] = *by_offset_.rbegin();
      if (last + size == end_) {
        remove(last, size);
        offset = last;
      }
    }
    end_ = checked_add(static_cast<std::int64_t>(offset), static_cast<std::int64_t>(bytes));
    return offset;
  }

  void give_back(std::size_t offset, std::size_t bytes) {
    if (const auto next = by_offset_.find(offset + bytes); next != by_offset_.end()) {
      bytes += next->second;
      remove(next->first, next->second);
    }
    if (const auto after = by_offset_.lower_bound(offset); after != by_offset_.begin()) {
      const auto [previous, size] = *std::prev(after);
      if (previous + size == offset) {
        remove(previous, size);
        offset = previous;
        bytes += size;
      }
    }
    insert(offset, bytes);
  }

 private:
  void insert(std::size_t offset, std::size_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  void remove(std::size_t offset, std::size_t bytes) {
    by_offset_.erase(offset);
    by_size_.erase({bytes, offset});
  }

  std::map<std::size_t, std::size_t> by_offset_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
  std::size_t end_ = 0;
};

std::size_t padded(std::size_t bytes) {
  constexpr std::int64_t kUnit = kTensorAlignment;
  const std::int64_t units = ceil_divide(static_cast<std::int64_t>(bytes), kUnit);
  return checked_multiply(std::max<std::int64_t>(units, 1), kUnit);
}

}  // namespace

ArenaLayout lay_out_arena(const std::vector<Lifetime>& buffers) {
  ArenaLayout layout;
  FreeList memory;
  std::multimap<std::size_t, std::size_t> alive_until;
  for (const Lifetime& buffer : buffers) {
    while (!alive_until.empty() && alive_until.begin()->first < buffer.first_step) {
      const std::size_t dead = alive_until.extract(alive_until.begin()).mapped();
      memory.give_back(layout.offsets[dead], padded(buffers[dead].bytes));
    }
    alive_until.emplace(buffer.last_step, layout.offsets.size());
    layout.offsets.push_back(memory.take(padded(buffer.bytes)));
  }
  layout.bytes = memory.end();
  return layout;
}

}  // namespace ingot

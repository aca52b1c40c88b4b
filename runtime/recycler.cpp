#include "runtime/recycler.h"

#include <atomic>
#include <utility>

#include "base/limits.h"
#include "base/memory.h"
#include "ir/interpreter.h"

namespace ingot {

Datum Recycler::allocate(const Type& type) {
  // The C library reuses smaller blocks by itself.
  constexpr std::size_t kLeastBytes = 128 << 10;
  // Two generations of a large language model's caches.
  constexpr std::size_t kMostBlocks = 512;
  constexpr std::size_t kLargestShare = 8;
  const std::optional<Extents> shape = type.extents();
  const std::size_t bytes = shape ? byte_size(type.element, *shape) : 0;
  // Idle blocks must not be what makes a run pass its limit.
  const bool is_tight = bytes > max_tensor_bytes() / kLargestShare || !has_memory_to_spare();
  if (is_tight) blocks_.clear();
  if (bytes < kLeastBytes || is_tight) return allocate_output(type);
  // A caller may keep the tensor, and with it the whole block.
  auto block = std::ranges::find_if(blocks_, [&](const Block& it) {
    return it.is_free() && it.bytes >= bytes && it.bytes <= bytes + (bytes / 2);
  });
  if (block == blocks_.end()) {
    if (blocks_.size() == kMostBlocks) blocks_.erase(blocks_.begin());
    // A size that grows from run to run finds room for a while.
    const std::size_t room = bytes + (bytes / 8);
    block = blocks_.insert(blocks_.end(), {allocate_aligned(room), room});
  }
  // Another thread may have been the last to read it.
  std::atomic_thread_fence(std::memory_order_acquire);
  block->is_in_run = true;
  std::rotate(block, std::next(block), blocks_.end());
  return Tensor::wrap(type.element, *shape, blocks_.back().memory.get(), blocks_.back().memory);
}

void Recycler::end_run() {
  std::size_t taken = 0;
  std::size_t idle = 0;
  for (Block& block : blocks_) {
    const bool is_in_run = std::exchange(block.is_in_run, false);
    taken += is_in_run ? block.bytes : 0;
    idle += !is_in_run && block.is_free() ? block.bytes : 0;
  }
  most_taken_bytes_ = std::max(most_taken_bytes_, taken);
  for (auto block = blocks_.begin(); block != blocks_.end() && idle > most_taken_bytes_;) {
    const bool goes = block->is_free();
    idle -= goes ? std::min(idle, block->bytes) : 0;
    block = goes ? blocks_.erase(block) : std::next(block);
  }
}

}  // namespace ingot

#include "runtime/recycler.h"

#include <atomic>

#include "base/limits.h"
#include "base/memory.h"
#include "ir/interpreter.h"

namespace ingot {

Datum Recycler::allocate(const Type& type) {
  // The C library reuses smaller blocks by itself.
  constexpr std::size_t kLeastBytes = 128 << 10;
  // Two generations of a large language model's caches.
  constexpr std::size_t kMostBlocks = 512;
  constexpr std::size_t kLargestShare = 64;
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
  block->is_in_use = true;
  return Tensor::wrap(type.element, *shape, block->memory.get(), block->memory);
}

void Recycler::end_run() {
  std::erase_if(blocks_, [](const Block& block) { return !block.is_in_use && block.is_free(); });
  for (Block& block : blocks_) block.is_in_use = false;
}

}  // namespace ingot

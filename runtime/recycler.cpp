#include "runtime/recycler.h"

#include <atomic>

#include "base/limits.h"
#include "base/memory.h"
#include "ir/interpreter.h"

namespace ingot {

Datum Recycler::allocate(const Type& type) {
  // The C library reuses smaller blocks by itself.
  constexpr std::size_t kLeastBytes = 128 << 10;
  constexpr std::size_t kMostBlocks = 16;
  const std::optional<Extents> shape = type.extents();
  const std::size_t bytes = shape ? byte_size(type.element, *shape) : 0;
  // Idle blocks must not be what makes a run pass its limit.
  const bool is_tight = bytes > max_tensor_bytes() / kMostBlocks / 4 || !has_memory_to_spare();
  if (is_tight) blocks_.clear();
  if (bytes < kLeastBytes || is_tight) return allocate_output(type);
  const auto is_free = [](const Block& block) { return block.memory.use_count() == 1; };
  // A caller may keep the tensor, and with it the whole block.
  auto block = std::ranges::find_if(blocks_, [&](const Block& it) {
    return is_free(it) && it.bytes >= bytes && it.bytes <= bytes + (bytes / 2);
  });
  if (block == blocks_.end()) {
    if (blocks_.size() == kMostBlocks) blocks_.erase(blocks_.begin());
    block = blocks_.insert(blocks_.end(), {allocate_aligned(bytes), bytes});
  }
  // Another thread may have been the last to read it.
  std::atomic_thread_fence(std::memory_order_acquire);
  block->is_in_use = true;
  return Tensor::wrap(type.element, *shape, block->memory.get(), block->memory);
}

void Recycler::end_run() {
  std::erase_if(blocks_, [](const Block& block) { return !block.is_in_use; });
  for (Block& block : blocks_) block.is_in_use = false;
}

}  // namespace ingot

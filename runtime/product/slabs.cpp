#include "runtime/product/slabs.h"

#include "base/limits.h"
#include "base/memory.h"
#include "runtime/cpu/sizes.h"

namespace ingot::gemm {

Tensor words_in_slab(std::int64_t count) {
  constexpr std::int64_t kLeastBytes = 16 << 10;
  constexpr std::int64_t kSlabBytes = 8 << 20;
  struct Shelf {
    std::weak_ptr<std::byte> slab;
    std::int64_t used = 0;
    /// Small models do without, since a huge page takes all of its memory at once.
    std::int64_t bytes_without = 0;
  };
  // A model is packed by one thread, so its matrices lie in the order in which they are read.
  static thread_local Shelf shelf;
  const std::int64_t bytes = aligned_size(count * std::int64_t{sizeof(float)});
  if (bytes < kLeastBytes || bytes > kSlabBytes / 4 || !has_memory_to_spare())
    return Tensor::uninitialized(ElementType::F32, {count});
  std::shared_ptr<std::byte> slab = shelf.slab.lock();
  if (!slab) shelf.bytes_without += bytes;
  if (!slab && shelf.bytes_without < kSlabBytes / 2)
    return Tensor::uninitialized(ElementType::F32, {count});
  if (!slab || shelf.used + bytes > kSlabBytes) {
    slab = allocate_aligned(kSlabBytes);
    shelf = {slab};
  }
  shelf.used += bytes;
  return Tensor::wrap(ElementType::F32, {count}, slab.get() + shelf.used - bytes, slab);
}

}  // namespace ingot::gemm

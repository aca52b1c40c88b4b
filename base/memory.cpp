#include "base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/limits.h"

namespace ingot {
namespace {

/// About what a tiny tensor takes with its padding, shape and owner. A loop can hoard millions.
constexpr std::size_t kLeastClaim = 384;

class AlignedBlock {
 public:
  AlignedBlock(std::size_t bytes, std::size_t claimed) : claim_(claimed) {
    const std::size_t padded = ((bytes / kTensorAlignment) + 1) * kTensorAlignment;
    // Huge pages save page faults and misses in the address cache. Only whole ones are asked for,
    // so they cost no memory.
    constexpr std::size_t kHugePage = std::size_t{2} << 20U;
    const bool is_huge = padded >= kHugePage;
    // Small blocks are aligned by hand. glibc cuts splinters off an aligned block that can keep it
    // from being used again, and then each run's outputs take new memory.
    if (!is_huge) memory_ = std::malloc(padded + kTensorAlignment);
    if (is_huge && ::posix_memalign(&memory_, kHugePage, padded) != 0) memory_ = nullptr;
    if (memory_ == nullptr) unsupported("out of memory: a tensor needs {} bytes", bytes);
    if (is_huge) ::madvise(memory_, padded / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  AlignedBlock(const AlignedBlock&) = delete;
  AlignedBlock& operator=(const AlignedBlock&) = delete;
  ~AlignedBlock() { std::free(memory_); }

  std::byte* start() const {
    const std::size_t gap = -reinterpret_cast<std::uintptr_t>(memory_) % kTensorAlignment;
    return static_cast<std::byte*>(memory_) + gap;
  }

 private:
  MemoryClaim claim_;
  void* memory_ = nullptr;
};

}  // namespace

std::shared_ptr<std::byte> allocate_aligned(std::size_t bytes) {
  const auto block = std::make_shared<AlignedBlock>(bytes, std::max(bytes, kLeastClaim));
  return {block, block->start()};
}

std::shared_ptr<std::byte> allocate_uncounted(std::size_t bytes) {
  const auto block = std::make_shared<AlignedBlock>(bytes, 0);
  return {block, block->start()};
}

}  // namespace ingot

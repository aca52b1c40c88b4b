#include "base/limits.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/figures.h"

namespace ingot {
namespace {

std::atomic<std::uint64_t> chosen_limit = 0;
std::atomic<std::uint64_t> claimed_bytes = 0;

std::uint64_t chosen_or(std::uint64_t usual) {
  const std::uint64_t chosen = chosen_limit.load(std::memory_order_relaxed);
  return chosen != 0 ? chosen : usual;
}

std::uint64_t machine_memory() {
  static const std::int64_t pages = ::sysconf(_SC_PHYS_PAGES);
  return pages > 0 ? pages * ::getpagesize() : INT64_MAX;
}

}  // namespace

void require_supported_rank(std::size_t rank) {
  if (rank > kMaxRank) unsupported("a tensor has rank {}, but the limit is {}", rank, kMaxRank);
}

void set_max_memory(std::uint64_t bytes) {
  chosen_limit = std::min<std::uint64_t>(bytes, INT64_MAX);
}

std::uint64_t max_tensor_bytes() { return chosen_or(kDefaultMaxTensorBytes); }

void require_within_tensor_limit(std::uint64_t bytes, std::string_view what) {
  const std::uint64_t limit = max_tensor_bytes();
  if (bytes <= limit) return;
  unsupported("{} needs {} of memory, but the limit is {}; --max-memory changes it", what,
              bytes_text(bytes), bytes_text(limit));
}

bool has_memory_to_spare() {
  return claimed_bytes.load(std::memory_order_relaxed) < chosen_or(machine_memory()) / 2;
}

MemoryClaim::MemoryClaim(std::uint64_t bytes) : bytes_(bytes) {
  const std::uint64_t limit = chosen_or(machine_memory());
  std::uint64_t held = claimed_bytes.load(std::memory_order_relaxed);
  while (held <= limit && bytes <= limit - held) {
    if (claimed_bytes.compare_exchange_weak(held, held + bytes, std::memory_order_relaxed)) return;
  }
  unsupported(
      "tensors hold {} of memory and need {} more, but the limit is {}; --max-memory changes it",
      bytes_text(held), bytes_text(bytes), bytes_text(limit));
}

MemoryClaim::~MemoryClaim() { claimed_bytes.fetch_sub(bytes_, std::memory_order_relaxed); }

}  // namespace ingot

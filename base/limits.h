// The limits on rank and memory, which docs/limits.md states. Passing one raises Unsupported.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ingot {

/// As in NumPy, so that every value can be saved.
inline constexpr std::size_t kMaxRank = 64;

inline constexpr std::uint64_t kDefaultMaxTensorBytes = 4'000'000'000;

void require_supported_rank(std::size_t rank);

/// Sets how much all tensors of this process may take at once, and so any one of them. 0 restores
/// the defaults: the machine's memory for all, and kDefaultMaxTensorBytes for one. Any thread may
/// call it. What is already held stays.
void set_max_memory(std::uint64_t bytes);

std::uint64_t max_tensor_bytes();

/// Call it before allocating. `what` starts the message.
void require_within_tensor_limit(std::uint64_t bytes, std::string_view what);

/// Whether the tensors take less than half of their limit, so that idle ones may be kept.
bool has_memory_to_spare();

/// Counts bytes towards the process's total while it lives.
class MemoryClaim {
 public:
  explicit MemoryClaim(std::uint64_t bytes);
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

 private:
  std::uint64_t bytes_;
};

}  // namespace ingot

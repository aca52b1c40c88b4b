#include "base/mapping.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <map>
#include <mutex>

namespace ingot {
namespace {

/// Dropping the pages of any other memory would zero it, so the mappings must be known.
struct Mappings {
  std::mutex mutex;
  std::map<std::uintptr_t, std::size_t> size_by_start;
};

Mappings& mappings() {
  // Never destroyed, since a static model may outlive it.
  static auto* const all = new Mappings;
  return *all;
}

void unlock_mappings() { mappings().mutex.unlock(); }

/// A forked child must not inherit the lock from a thread that it does not have.
[[maybe_unused]] const int kRegistration =
    ::pthread_atfork([] { mappings().mutex.lock(); }, unlock_mappings, unlock_mappings);

std::uintptr_t start_of(std::span<const std::byte> bytes) {
  return reinterpret_cast<std::uintptr_t>(bytes.data());
}

}  // namespace

Mapping::Mapping(int descriptor, std::size_t size) {
  const void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return;
  bytes_ = {static_cast<const std::byte*>(address), size};
  const std::scoped_lock lock(mappings().mutex);
  mappings().size_by_start[start_of(bytes_)] = size;
}

Mapping::~Mapping() {
  if (bytes_.empty()) return;
  const std::scoped_lock lock(mappings().mutex);
  mappings().size_by_start.erase(start_of(bytes_));
  ::munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

void release_mapped_pages(std::span<const std::byte> bytes) {
  // Reading one byte brings back this much, so releasing less gains nothing.
  constexpr std::size_t kLeastBytes = 65536;
  if (bytes.size() < kLeastBytes) return;
  const std::scoped_lock lock(mappings().mutex);
  const auto after = mappings().size_by_start.upper_bound(start_of(bytes));
  if (after == mappings().size_by_start.begin()) return;
  const auto [start, size] = *std::prev(after);
  if (start_of(bytes) + bytes.size() > start + size) return;
  const std::size_t lead = start_of(bytes) % ::sysconf(_SC_PAGESIZE);
  ::madvise(const_cast<std::byte*>(bytes.data()) - lead, lead + bytes.size(), MADV_DONTNEED);
}

}  // namespace ingot

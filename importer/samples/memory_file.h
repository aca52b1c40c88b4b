// Bytes as a file, in the form of the callbacks that C libraries take.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <span>

namespace ingot {

struct MemoryFile {
  std::span<const std::byte> bytes;
  std::int64_t position = 0;

  static std::int64_t length(void* file) {
    return std::ssize(static_cast<MemoryFile*>(file)->bytes);
  }
  static std::int64_t tell(void* file) { return static_cast<MemoryFile*>(file)->position; }

  /// Stops at either end.
  static std::int64_t seek(std::int64_t offset, int whence, void* file) {
    std::int64_t base = whence == SEEK_END ? length(file) : 0;
    if (whence == SEEK_CUR) base = tell(file);
    return static_cast<MemoryFile*>(file)->position =
               base + std::clamp(offset, -base, length(file) - base);
  }

  static std::int64_t read(void* target, std::int64_t size, void* file) {
    const std::int64_t start = tell(file);
    const std::int64_t count = seek(std::max<std::int64_t>(size, 0), SEEK_CUR, file) - start;
    std::ranges::copy(static_cast<MemoryFile*>(file)->bytes.subspan(start, count),
                      static_cast<std::byte*>(target));
    return count;
  }
};

}  // namespace ingot

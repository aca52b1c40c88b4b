// Files that are mapped into memory, and giving back their pages.
#pragma once

#include <cstddef>
#include <span>

namespace ingot {

/// A whole file, read-only, at a page boundary.
class Mapping {
 public:
  /// `size` is above zero. If it fails, `bytes` is empty and errno has the cause.
  Mapping(int descriptor, std::size_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<const std::byte> bytes_;
};

/// Says that these bytes will not be read again soon. If they lie in a Mapping, they stop counting
/// as this process's memory, and come back from the file when read. Other memory is left alone.
void release_mapped_pages(std::span<const std::byte> bytes);

}  // namespace ingot

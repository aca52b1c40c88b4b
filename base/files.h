// Reading and writing whole files. Failures are File errors that name the path and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace ingot {

/// Read-only bytes, and what keeps them alive.
struct SharedBytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;

  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
};

/// Maps a regular file into memory, at a page boundary. Writing into the file changes the bytes,
/// and truncating it ends the process when they are read.
SharedBytes map_file(const std::filesystem::path& path);

/// Up to `most` bytes of a regular file from `offset` on, in memory of their own at a cache line.
SharedBytes read_file(const std::filesystem::path& path, std::size_t offset = 0,
                      std::size_t most = SIZE_MAX);

/// Of a regular file.
std::size_t size_of_file(const std::filesystem::path& path);

/// Writes to a temporary file beside the target, which appears whole on `commit` or not at all.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path target);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace ingot

// Reading and writing whole files. Failures are File errors that name the path and the cause.
#pragma once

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

/// Maps a regular file into memory, at a page boundary.
SharedBytes map_file(const std::filesystem::path& path);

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

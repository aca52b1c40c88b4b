// The hidden files and folders that stand in for outputs until those are whole.
#pragma once

#include <filesystem>
#include <mutex>
#include <string_view>

namespace ingot {

/// How the name of each begins.
inline constexpr std::string_view kTemporaryPrefix = ".ingot-";

/// The list of what an interruption removes. One waits for as long as this object lives.
class Temporaries {
 public:
  /// For a program, before it starts a thread. Until then the list stays empty.
  static void start_listing();

  Temporaries();

  void add(const std::filesystem::path& path) const;
  void forget(const std::filesystem::path& path) const;
  void remove_all() const;

 private:
  std::unique_lock<std::mutex> lock_;
};

/// Renames. A file that is replaced passes on its permissions.
void move_into_place(const std::filesystem::path& from, const std::filesystem::path& to);

/// Raises File. A path in a temporary folder goes by the name that it was to get.
[[noreturn]] void fail_to_write(const std::filesystem::path& path, std::string_view cause);

}  // namespace ingot

// A place where files are written and checked before they take their final names.
#pragma once

#include <filesystem>

namespace ingot {

/// A hidden folder on the target's file system, which goes with this object.
class StagedOutput {
 public:
  /// Raises File if the target's folder takes no file.
  explicit StagedOutput(const std::filesystem::path& target);

  /// For a folder, which may exist and hold other files, or be missing with some of its parents.
  static StagedOutput for_folder(const std::filesystem::path& target);

  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;
  ~StagedOutput();

  /// Where to write the target. Files that belong to it go beside that.
  std::filesystem::path path() const { return folder_ / below_home_; }

  /// Of the target and the files beside it.
  std::uintmax_t bytes() const;

  /// Raises File now if `commit` would find a folder where a file belongs, or the reverse.
  void require_room() const;

  /// Moves the files into place, the target last. A new folder moves in one step. Nothing moves if
  /// a folder stands where a file belongs, or the reverse.
  void commit() const;

 private:
  StagedOutput(std::filesystem::path home, std::filesystem::path below_home);

  /// The existing folder that holds the hidden one, and receives its content.
  std::filesystem::path home_;
  std::filesystem::path below_home_;
  std::filesystem::path folder_;
};

}  // namespace ingot

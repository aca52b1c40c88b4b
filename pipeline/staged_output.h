// A place where files are written and checked before they take their final names.
#pragma once

#include <filesystem>

namespace ingot {

/// A hidden folder beside the target, which goes with this object.
class StagedOutput {
 public:
  /// Raises File if the target's folder takes no file.
  explicit StagedOutput(std::filesystem::path target);
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;
  ~StagedOutput();

  /// Where to write the target. Files that belong to it go beside that.
  std::filesystem::path path() const { return folder_ / target_.filename(); }

  /// Of all the files.
  std::uintmax_t bytes() const;

  /// Moves the files to the target's folder, the target last.
  void commit() const;

 private:
  std::filesystem::path target_;
  std::filesystem::path folder_;
};

}  // namespace ingot

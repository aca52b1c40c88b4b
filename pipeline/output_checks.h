// What a job checks of its outputs before it starts: that they replace no input, and can be
// written.
#pragma once

#include <filesystem>
#include <vector>

namespace ingot {

/// Paths may be empty.
struct JobInputs {
  /// Each stands for its external data too.
  std::vector<std::filesystem::path> models;
  /// A folder stands for the data files in and below it, wherever their links lead.
  std::vector<std::filesystem::path> data;
  std::vector<std::filesystem::path> other_files;
};

/// Raises Invalid if an output is one of these files, under any name.
void protect_inputs(const std::vector<std::filesystem::path>& outputs, const JobInputs& inputs);

/// Raises File now, and not after all the work, if the file cannot be written.
void require_writable(const std::filesystem::path& output);

}  // namespace ingot

// Calibration profiles as JSON. docs/quantization.md describes the format, which every later
// release has to read.
#pragma once

#include "pipeline/quantize/calibrate.h"

namespace ingot {

std::string profile_text(const Calibration& calibration, const std::string& hash);

/// That of the first file with one. Damage is left for `read_profiles` to tell.
std::optional<ImageRecipe> recipe_of_profiles(const std::vector<std::filesystem::path>& paths);

/// The model that a profile has to belong to.
struct ProfiledModel {
  std::string hash;
  /// The names of the tensors that need a range, and of all those in the user's model.
  std::set<std::string> quantized_tensors;
  std::set<std::string> all_tensors;
};

/// Reads and merges the files. The rule and the recipe are the first one's. Raises Invalid, naming
/// the file and the cause, for one that is damaged, newer, or of another model.
Calibration read_profiles(const std::vector<std::filesystem::path>& paths,
                          const ProfiledModel& model, const Notes& notes);

}  // namespace ingot

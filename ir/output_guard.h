// Keeps a command from writing over what it reads.
#pragma once

#include <filesystem>
#include <vector>

namespace ingot {

/// Raises Invalid if `output` is one of the inputs, or an existing file in a folder among them.
/// Empty paths are skipped.
void require_apart(const std::filesystem::path& output,
                   const std::vector<std::filesystem::path>& inputs);

}  // namespace ingot

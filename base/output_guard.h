// Keeps a command from writing over what it reads.
#pragma once

#include <filesystem>
#include <vector>

namespace ingot {

/// Whether writing to the path would replace something.
bool is_taken(const std::filesystem::path& output);

/// Raises Invalid if an output is the same file as an input, under any name or link. Empty paths
/// and missing inputs are skipped.
void require_apart(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& inputs);

}  // namespace ingot

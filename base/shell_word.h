// For a user's name or path within a command that a message suggests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ingot {

/// Printable text that a shell reads as one word with exactly these bytes.
std::string shell_word(std::string_view text);

/// The same, in a form that no program takes for a flag.
std::string shell_path(const std::filesystem::path& path);

}  // namespace ingot

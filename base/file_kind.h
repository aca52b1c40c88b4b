// Tells what kind a file is, and refuses one that was given in place of another kind.
#pragma once

#include "base/files.h"

namespace ingot {

/// So many of a file's first bytes are enough for the functions here.
inline constexpr std::size_t kTellsTheKind = 512;

/// What an .ingot file starts with. The first byte and the line end reveal a transfer that took the
/// file for text.
inline constexpr std::string_view kIngotMark = "\x89INGOT\r\n";

/// In any letter case. `ending` is in lower case, as in ".npy".
bool has_ending(const std::filesystem::path& path, std::string_view ending);

/// Whether the bytes start as an .ingot file does.
bool has_ingot_mark(const SharedBytes& file);

/// By its first bytes, or by its ending, so that a damaged one is refused as what it claims to be.
/// Raises a File error if a file with another ending cannot be read.
bool is_ingot_file(const std::filesystem::path& path);

/// Raises Invalid with "it is not `expected`". Where the first bytes tell, it goes on as in "but a
/// Git LFS pointer", with the way out, and else with `otherwise`.
[[noreturn]] void refuse_file(const SharedBytes& file, std::string_view expected,
                              std::string_view otherwise = {});

/// For files without a mark of their own, where nothing else would reveal one.
bool is_git_lfs_pointer(const SharedBytes& file);

}  // namespace ingot

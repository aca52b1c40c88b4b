// Refuses a file that was given in place of another kind, and says what it is.
#pragma once

#include "ir/files.h"

namespace ingot {

/// Raises Invalid with "it is not `expected`". Where the first bytes tell, it goes on as in "but a
/// Git LFS pointer", with the way out, and else with `otherwise`.
[[noreturn]] void refuse_file(const SharedBytes& file, std::string_view expected,
                              std::string_view otherwise = {});

/// For files without a mark of their own, where nothing else would reveal one.
bool is_git_lfs_pointer(const SharedBytes& file);

}  // namespace ingot

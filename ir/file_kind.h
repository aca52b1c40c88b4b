// Says what a file is that was given in place of another kind, for the message that refuses it.
#pragma once

#include <optional>

#include "ir/files.h"

namespace ingot {

/// As in "a Git LFS pointer; ...", with the way out. Nothing if its first bytes are not telling.
std::optional<std::string_view> recognize_file(const SharedBytes& file);

}  // namespace ingot

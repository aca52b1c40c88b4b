// Text as editors, shells and spreadsheets save it.
#pragma once

#include <string>

#include "ir/files.h"

namespace ingot {

/// The file as UTF-8 with no byte-order mark. It may be UTF-16 with such a mark. Raises Invalid,
/// saying that it is not `expected`, for a binary file or a Git LFS pointer.
std::string decode_text(const SharedBytes& file, std::string_view expected);

}  // namespace ingot

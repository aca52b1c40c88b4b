// Text as editors, shells and spreadsheets save it.
#pragma once

#include <string>

#include "base/files.h"

namespace ingot {

/// The file as UTF-8 with no byte-order mark. It may be UTF-16 with such a mark. Raises Invalid,
/// saying that it is not `expected`, for a binary file or a Git LFS pointer, and naming the line
/// for text in another encoding.
std::string decode_text(const SharedBytes& file, std::string_view expected);

/// In Unicode's form NFC, so that accents compare equal. What is no UTF-8 stays as it is.
std::string composed(std::string_view text);

/// The same, and with no difference of letter case.
std::string case_folded(std::string_view text);

}  // namespace ingot

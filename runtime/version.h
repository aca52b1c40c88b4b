// The versions of Ingot and of the library that does its heavy work.
#pragma once

#include <string>

namespace ingot {

/// As in "0.1.0".
std::string ingot_version();

/// Of the oneDNN that the helper library is for, as in "3.13".
std::string onednn_version();

}  // namespace ingot

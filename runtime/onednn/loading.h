// oneDNN is loaded, through the helper library, when a plan first asks for one of its kernels.
#pragma once

namespace ingot::onednn {

struct Functions;

/// Loads the helper. Null if it is not installed, or INGOT_ONEDNN is 0.
const Functions* functions();

inline bool is_installed() { return functions() != nullptr; }

}  // namespace ingot::onednn

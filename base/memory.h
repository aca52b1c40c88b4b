// Aligned memory for tensors, and for the bytes of files.
#pragma once

#include <cstddef>
#include <memory>

namespace ingot {

/// One cache line, and the width of the widest vector register.
inline constexpr std::size_t kTensorAlignment = 64;

/// Uninitialized memory at kTensorAlignment. Raises Unsupported if there is not enough.
std::shared_ptr<std::byte> allocate_aligned(std::size_t bytes);

/// The same, but outside the limits of base/limits.h: for a file's bytes, whose size the user sees.
std::shared_ptr<std::byte> allocate_uncounted(std::size_t bytes);

}  // namespace ingot

// The search that rewrites and kernels share.
#pragma once

#include <cstddef>
#include <functional>

namespace ingot {

/// A number in (low, high] for which `holds` is true, and false for the one before it. It must be
/// false for `low` and true for `high`, neither of which is tried.
inline std::size_t bisect(std::size_t low, std::size_t high,
                          const std::function<bool(std::size_t)>& holds) {
  while (high - low > 1) {
    const std::size_t middle = low + ((high - low) / 2);
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace ingot

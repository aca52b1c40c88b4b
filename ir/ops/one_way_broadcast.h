// ONNX's unidirectional broadcasting, in which an operand may grow but its target may not.
#pragma once

#include "base/error.h"
#include "ir/dim.h"

namespace ingot {

/// Raises Invalid, naming the operand `what`, if it certainly does not broadcast to `target`.
inline void require_broadcasts_to(const Dims& operand, const Dims& target, std::string_view what) {
  bool fits = operand.size() <= target.size();
  for (std::size_t i = 1; fits && i <= operand.size(); ++i) {
    const Dim& size = operand[operand.size() - i];
    fits = size == 1 || !differ(size, target[target.size() - i]);
  }
  require(fits, "{} has the shape {}, which does not broadcast to {}", what, operand, target);
}

}  // namespace ingot

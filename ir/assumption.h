// Some rewrites hold only for the usual sizes. Their nodes refuse others, and the run starts again
// on `Graph::fallback`.
#pragma once

#include "base/error.h"

namespace ingot {

/// To a caller that has no fallback, this is an Invalid error like any other.
class BrokenAssumption : public Error {
 public:
  explicit BrokenAssumption(std::string message) : Error(ErrorKind::Invalid, std::move(message)) {}
};

/// `pass` made the assumption, and `fact` breaks it.
[[noreturn]] inline void raise_broken_assumption(std::string_view fact, std::string_view pass) {
  throw BrokenAssumption(formatted(
      "{}, which the pass {} did not expect; to run such inputs, optimize the model again, and to "
      "study them node by node, add --disable {}",
      fact, pass, pass));
}

}  // namespace ingot

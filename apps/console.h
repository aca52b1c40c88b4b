// The streams and the exit status of both programs.
#pragma once

#include <string_view>

namespace ingot::cli {

enum class ExitStatus {
  Done = 0,
  CheckFailed = 1,
  Refused = 2,  ///< Bad usage, bad input or unsupported.
  Fault = 3,
};

inline ExitStatus status_of(bool passed) {
  return passed ? ExitStatus::Done : ExitStatus::CheckFailed;
}

/// Writes one line to standard error, and takes the place of a progress bar that stands there.
/// Only on a terminal is a long line broken: in a log, it stays one to search for.
void print_remark(std::string_view kind, std::string_view message);

/// Writes to standard output, and raises File unless all of it has arrived. For a command that
/// holds temporary files: from here on a closed pipe is such an error too, so that they are
/// removed.
void print_now(std::string_view text);

/// Raises File unless all that was written to standard output has arrived.
void flush_output();

}  // namespace ingot::cli

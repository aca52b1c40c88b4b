// Progress bars on standard error.
#pragma once

#include "pipeline/job.h"

namespace ingot::cli {

/// Shows nothing unless standard error is a terminal. A bar disappears when it is full.
Progress terminal_progress();

}  // namespace ingot::cli

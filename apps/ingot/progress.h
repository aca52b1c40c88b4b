// Shows on standard error how far a job has come.
#pragma once

#include "pipeline/job.h"

namespace ingot::cli {

/// A terminal gets a bar, which disappears when it is full. A log gets a line for each stage, once
/// the job has run for a while.
Progress terminal_progress();

}  // namespace ingot::cli

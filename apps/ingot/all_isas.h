// Repeats a verification under other instruction sets. oneDNN takes one limit for the life of a
// process, so each gets a process of its own.
#pragma once

#include "base/common_options.h"
#include "pipeline/verify/verify.h"

namespace ingot::cli {

/// Under each that this CPU can run, but for the one that this process will use. Call it before
/// any plugin is loaded or any model has run: a child cannot use the threads of its parent.
std::vector<IsaRun> verify_under_other_isas(const VerifyRequest& request,
                                            const CommonOptions& common, const Progress& progress);

}  // namespace ingot::cli

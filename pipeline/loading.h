// A model that is ready to run fast, with no file written on the way.
#pragma once

#include "pipeline/optimize.h"
#include "runtime/session.h"

namespace ingot {

/// Whether the model that `load_model` gives has its constants to itself.
Constants constants_of(const LoadRequest& request);

/// The result of the passes is not checked. Raises Invalid for options that do not apply.
Model load_model(const LoadRequest& request, const JobContext& context);

}  // namespace ingot

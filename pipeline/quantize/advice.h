// What to tell the user about a result that is not good, and which flag to try.
#pragma once

#include "pipeline/quantize/quantize.h"

namespace ingot {

/// A sentence on the samples behind the result.
std::string basis_of(const QuantizeResult& result);

std::vector<std::string> warnings_for(const QuantizeRequest& request, const QuantizeResult& result);

/// Never empty.
std::vector<std::string> explain_missed_budget(const QuantizeResult& result);

}  // namespace ingot

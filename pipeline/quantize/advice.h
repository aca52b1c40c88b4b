// What to tell the user about a result that is not good, and which flag to try.
#pragma once

#include "pipeline/quantize/quantize.h"

namespace ingot {

/// Whether some output falls short of what `quantize` accepts without a warning.
bool is_poor(const Scores& scores);

std::vector<std::string> warnings_for(const QuantizeRequest& request, const QuantizeResult& result);

/// Never empty.
std::vector<std::string> explain_missed_budget(const Budget& budget, const QuantizeResult& result);

}  // namespace ingot

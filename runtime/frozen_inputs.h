// The inputs that a model had before they became constants, as its metadata records them.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Followed by the input's name. The entry holds the value that the user set, and is empty if the
/// input took its initializer.
inline constexpr std::string_view kFrozenInputKey = "ingot.frozen.";

/// Raises Invalid, with the way out, if the model has frozen an input of this name.
void require_not_frozen(const Model& model, const std::string& input);

}  // namespace ingot

// Random elements that are valid for one input of a model.
#pragma once

#include <random>

#include "ir/graph.h"

namespace ingot {

/// Whether the name holds the lower-case word, in any case.
bool mentions(std::string name, std::string_view word);

/// Floats are uniform in [-1, 1), or in [0, 1) unless `negative`. Masks are ones, indices stay
/// inside the table that they index, bytes take any value, and other integers are small.
Tensor random_values(const GraphInput& input, const Extents& shape, bool negative,
                     std::mt19937& random);

}  // namespace ingot

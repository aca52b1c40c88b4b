// Random elements that are valid for one input of a model.
#pragma once

#include <random>

#include "ir/graph.h"

namespace ingot {

struct Spread {
  /// Floats are uniform in [-1, 1), and otherwise in [0, 1).
  bool negative = true;
  /// Integers of unknown meaning lie below 128, and otherwise below 2.
  bool wide = true;
  /// A single float is a setting beside the data, such as a speed or a temperature. Near zero it
  /// could make a run endless, so it lies just above 1.
  bool has_settings = false;
};

/// Masks are ones, indices stay inside the table that they index, and bytes take any value.
Tensor random_values(const GraphInput& input, const Extents& shape, Spread spread,
                     std::mt19937& random);

}  // namespace ingot

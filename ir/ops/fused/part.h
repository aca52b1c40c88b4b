// Lets a fused node's reference kernel be made of those of its parts.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// The first output of an operator whose shape follows from its inputs' shapes.
Tensor evaluate_part(const Operator& op, const std::vector<Tensor>& inputs);

}  // namespace ingot

// The conversions of element type that data may undergo on its way to an input.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// Floats may round to narrower floats. Any other change of a value, and overflow to infinity,
/// raises Invalid.
Tensor convert_faithfully(const Tensor& tensor, ElementType type);

}  // namespace ingot

// Shapes and small tensors as users type them, and as a model's metadata keeps them.
#pragma once

#include <string_view>

#include "ir/tensor.h"

namespace ingot {

/// Reads "1x3x224x224", and an empty text as a scalar's shape. Raises Invalid for anything else.
Extents parse_extents(std::string_view text);
std::string extents_text(const Extents& extents);

/// Reads a whole number that is not negative. Raises Invalid for anything else.
std::int64_t parse_size(std::string_view text);

/// Reads one number as a scalar, and several with commas between as a vector. The tensor is i64 if
/// all are whole numbers, `true` or `false`, and otherwise f64. Text that ends in .npy names a
/// file.
Tensor parse_value(std::string_view text);

/// As in "i64 2x2 1,2,3,4". `parse_tensor` gives the same tensor back.
std::string tensor_text(const Tensor& tensor);
Tensor parse_tensor(std::string_view text);

}  // namespace ingot

// Conversions between element types, with the meaning of ONNX's Cast.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// Fills `target` from a tensor of the same size and any type. Floats round to nearest even, and
/// towards zero when they become integers; integers wrap.
void convert_into(const Tensor& source, Tensor& target);

/// The tensor in another type, or itself if it has that type.
Tensor convert(const Tensor& source, ElementType type);

/// The elements, converted to T.
template <class T>
std::vector<T> to_vector(const Tensor& tensor) {
  const Tensor converted = convert(tensor, element_type_of<T>());
  const std::span<const T> values = converted.values<T>();
  return {values.begin(), values.end()};
}

/// The only element, converted to T. Raises Invalid if there are more or none.
template <class T>
T to_scalar(const Tensor& tensor) {
  return to_vector<T>(tensor.reshaped({})).front();
}

}  // namespace ingot

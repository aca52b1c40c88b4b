// Gathers elements of any type through strides: transposing, broadcasting and slicing are all this.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// Fills `target`, seen with the shape `extents`, with `source[offset + index . strides]`. Strides
/// count elements and may be zero or negative. The caller keeps every read inside `source`.
void strided_copy(const Tensor& source, std::int64_t offset, const Extents& strides,
                  const Extents& extents, Tensor& target);

void transpose_into(const Tensor& source, const Permutation& permutation, Tensor& target);
Tensor transposed(const Tensor& source, const Permutation& permutation);

void broadcast_into(const Tensor& source, Tensor& target);
Tensor broadcasted(const Tensor& source, const Extents& shape);

}  // namespace ingot

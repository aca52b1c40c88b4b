// Cutting tensors apart and joining them, for sequences and for the slices of loops.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// The positions [first, first + count) of a normalized axis, which must hold them.
Tensor piece_of(const Tensor& tensor, std::int64_t axis, std::int64_t first, std::int64_t count);

/// One position of a normalized axis, without that axis.
Tensor slice_of(const Tensor& tensor, std::int64_t axis, std::int64_t position);
Extents slice_shape(const Tensor& tensor, std::int64_t axis);

/// Joins tensors of one type along an axis that they have, or along a new one. These raise Invalid
/// if there are none or their shapes do not fit.
Tensor concatenated(const std::vector<Tensor>& pieces, std::int64_t axis);
Tensor stacked(std::vector<Tensor> slices, std::int64_t axis);

}  // namespace ingot

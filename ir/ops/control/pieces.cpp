#include "ir/ops/control/pieces.h"

#include "base/error.h"
#include "ir/strided_copy.h"

namespace ingot {

Tensor piece_of(const Tensor& tensor, std::int64_t axis, std::int64_t first, std::int64_t count) {
  if (axis == 0) return tensor.rows(first, count);
  Extents shape = tensor.shape();
  shape[axis] = count;
  Tensor piece = Tensor::uninitialized(tensor.type(), shape);
  if (piece.size() == 0) return piece;
  const Extents strides = strides_of(tensor.shape());
  strided_copy(tensor, first * strides[axis], strides, shape, piece);
  return piece;
}

Extents slice_shape(const Tensor& tensor, std::int64_t axis) {
  Extents shape;
  for (std::int64_t i = 0; i < tensor.rank(); ++i) {
    if (i != axis) shape.push_back(tensor.shape()[i]);
  }
  return shape;
}

Tensor slice_of(const Tensor& tensor, std::int64_t axis, std::int64_t position) {
  return piece_of(tensor, axis, position, 1).reshaped(slice_shape(tensor, axis));
}

Tensor concatenated(const std::vector<Tensor>& pieces, std::int64_t axis) {
  require(!pieces.empty(), "an empty sequence cannot be concatenated");
  const Tensor& first = pieces.front();
  axis = normalize_axis(axis, first.rank());
  Extents shape = first.shape();
  std::int64_t total = 0;
  for (const Tensor& piece : pieces) {
    if (piece.rank() == first.rank()) shape[axis] = piece.shape()[axis];
    require(piece.shape() == shape, "{} and {} cannot be joined along axis {}", first, piece, axis);
    total = checked_add(total, shape[axis]);
  }
  shape[axis] = total;
  Tensor result = Tensor::uninitialized(first.type(), shape);
  if (result.size() == 0) return result;
  const std::int64_t rows = element_count(shape, 0, axis);
  std::byte* target = result.mutable_data();
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Tensor& piece : pieces) {
      const std::size_t bytes = piece.byte_size() / rows;
      target = std::copy_n(piece.data() + (row * bytes), bytes, target);
    }
  }
  return result;
}

Tensor stacked(std::vector<Tensor> slices, std::int64_t axis) {
  require(!slices.empty(), "an empty sequence cannot be stacked");
  const Tensor first = slices.front();
  axis = normalize_axis(axis, first.rank() + 1);
  Extents shape(first.rank() + 1, 1);
  for (std::int64_t i = 0; i < first.rank(); ++i) shape[i < axis ? i : i + 1] = first.shape()[i];
  for (Tensor& slice : slices) {
    require(slice.shape() == first.shape(), "{} and {} cannot be stacked", first, slice);
    slice = slice.reshaped(shape);
  }
  return concatenated(slices, axis);
}

}  // namespace ingot

#include "pipeline/data/pieces.h"

namespace ingot {
namespace {

Extents with_rows(Extents shape, const RowPlace& place, std::int64_t rows) {
  shape.at(place.axis) = checked_multiply(place.outer * place.inner, rows);
  return shape;
}

void copy_rows(const Piece& piece, const RowPlace& place, const Tensor& part, Tensor& whole) {
  if (part.shape() != with_rows(whole.shape(), place, piece.rows)) {
    internal_fault("{} is not {} of {}", part, counted(piece.rows, "row"), whole);
  }
  const std::size_t run_bytes = place.run_length(part.shape()) * byte_width(part.type());
  const std::int64_t runs = run_bytes == 0 ? 0 : place.runs(part.shape());
  for (std::int64_t run = 0; run < runs; ++run) {
    std::copy_n(part.data() + (run * piece.rows * run_bytes), piece.rows * run_bytes,
                whole.mutable_data() + (((run * piece.all_rows) + piece.first_row) * run_bytes));
  }
}

}  // namespace

void join_piece(const Piece& piece, std::span<const Datum> outputs, std::vector<Datum>& whole) {
  if (piece.first_row == 0) whole.assign(outputs.begin(), outputs.end());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<RowPlace>& place = piece.outputs.at(i);
    if (!place) continue;
    const Tensor& part = outputs[i].tensor();
    if (piece.first_row == 0) {
      whole[i] =
          Tensor::uninitialized(part.type(), with_rows(part.shape(), *place, piece.all_rows));
    }
    copy_rows(piece, *place, part, whole[i].tensor());
  }
}

}  // namespace ingot

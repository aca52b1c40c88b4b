#include "ir/ops/shape/trilu.h"

#include "ir/convert.h"

namespace ingot {

Types Trilu::infer(const Operands& in) const {
  require(in.rank(0) >= 2, "the data needs at least 2 axes, but is {}", in.type(0));
  in.require_element(1, kSignedIntegers);
  if (in.has(1))
    require(!differ(product(in.dims(1)), 1), "k must be a scalar, but is {}", in.type(1));
  return {in.like(0)};
}

void Trilu::evaluate(Inputs in, Outputs out) const {
  if (in[0].size() == 0) return;
  const std::int64_t rows = in[0].shape()[in[0].rank() - 2];
  const std::int64_t columns = in[0].shape().back();
  const std::int64_t k = std::clamp(in.has(1) ? to_scalar<std::int64_t>(in[1]) : 0, -rows, columns);
  const std::size_t width = byte_width(in[0].type());
  out[0].copy_from(in[0]);
  for (std::int64_t row = 0; row < in[0].size() / columns; ++row) {
    std::byte* first = out[0].mutable_data() + (row * columns * width);
    const std::int64_t diagonal = (row % rows) + k;
    std::byte* border =
        first + (std::clamp<std::int64_t>(upper ? diagonal : diagonal + 1, 0, columns) * width);
    std::fill(upper ? first : border, upper ? border : first + (columns * width), std::byte{0});
  }
}

}  // namespace ingot

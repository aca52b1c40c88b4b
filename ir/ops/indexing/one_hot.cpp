#include "ir/ops/indexing/one_hot.h"

#include "ir/convert.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

Dim depth_of(const Operands& in) {
  if (const Tensor* depth = in.constant(1)) return to_scalar<std::int64_t>(*depth);
  return in.tracked(1).value_or(Dims(1)).front();
}

}  // namespace

Types OneHot::infer(const Operands& in) const {
  in.require_element(1, kNumbers);
  require(!in.ranked(1) || !differ(product(in.dims(1)), 1), "the depth must be a scalar, but is {}",
          in.type(1));
  in.require_rank(2, 1);
  require(!in.ranked(2) || !differ(in.dims(2)[0], 2), "the values must be [off, on], but are {}",
          in.type(2));
  if (!in.ranked(0)) return {{in.element(2)}};
  Dims shape = in.dims(0);
  shape.insert(shape.begin() + normalize_axis(axis, in.rank(0) + 1), depth_of(in));
  return {{in.element(2), shape}};
}

void OneHot::evaluate(Inputs in, Outputs out) const {
  broadcast_into(in[2].rows(0, 1).reshaped({}), out[0]);
  const Tensor on = in[2].rows(1, 1);
  const AxisSplit split(out[0].shape(), normalize_axis(axis, out[0].rank()));
  const std::int64_t least = kUnsignedIntegers.contains(in[0].type()) ? 0 : -split.size;
  const Extents indices = to_vector<std::int64_t>(in[0]);
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] < least || indices[i] >= split.size) continue;
    const std::int64_t hot = indices[i] < 0 ? indices[i] + split.size : indices[i];
    const std::int64_t offset =
        (((i / split.inner * split.size) + hot) * split.inner) + (i % split.inner);
    std::copy_n(on.data(), on.byte_size(), out[0].mutable_data() + (offset * on.byte_size()));
  }
}

}  // namespace ingot

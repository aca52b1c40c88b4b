#include "ir/ops/shape/expand.h"

#include "ir/ops/shape/integer_list.h"

namespace ingot {
namespace {

/// The result of repeating input 0 until it fills the shape.
Types repeated(const Operands& in, const Dims& shape) {
  Type type{in.element(0), shape};
  const std::optional<Dims> source = in.tracked(0);
  const Dim count = shape.size() <= 1 ? product(shape) : Dim();
  if (source && !source->empty() && count.is_number() && count.number() <= kMaxTrackedElements) {
    Dims& contents = type.contents.emplace();
    for (std::int64_t i = 0; i < count.number(); ++i) {
      contents.push_back((*source)[i % source->size()]);
    }
  }
  return {type};
}

}  // namespace

Types Expand::infer(const Operands& in) const {
  const std::optional<Dims> sizes = integer_list(in, 1);
  if (!sizes) return {{in.element(0)}};
  require_sizes(*sizes, "the sizes to expand to");
  return repeated(in, broadcast(in.dims(0), *sizes));
}

void Expand::evaluate(Inputs in, Outputs out) const { broadcast_into(in[0], out[0]); }

Types Tile::infer(const Operands& in) const {
  Dims shape = in.dims(0);
  const Dims repeats = integer_list(in, 1).value_or(Dims(shape.size()));
  require(repeats.size() == shape.size(), "the repeats {} must list each axis of {}", repeats,
          shape);
  require_sizes(repeats, "the repeats");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = shape[axis] * repeats[axis];
  return repeated(in, shape);
}

void Tile::evaluate(Inputs in, Outputs out) const {
  tiled_view(in[0].shape(), out[0].shape()).copy(in[0], out[0]);
}

StridedView tiled_view(const Extents& source, const Extents& target) {
  const Extents strides = strides_of(source);
  StridedView view;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    const std::int64_t copies = source[axis] == 0 ? 0 : target[axis] / source[axis];
    view.extents.insert(view.extents.end(), {copies, source[axis]});
    view.strides.insert(view.strides.end(), {0, strides[axis]});
  }
  return view;
}

}  // namespace ingot

#include "ir/ops/shape/shape.h"

namespace ingot {
namespace {

template <class T>
std::vector<T> selected_sizes(const Shape& op, const std::vector<T>& sizes) {
  const std::int64_t rank = std::ssize(sizes);
  const auto clamped = [&](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t first = clamped(op.start);
  return {sizes.begin() + first, sizes.begin() + std::max(first, clamped(op.end.value_or(rank)))};
}

}  // namespace

Types Shape::infer(const Operands& in) const {
  if (!in.ranked(0)) return {{ElementType::I64, Dims(1)}};
  const Dims sizes = selected_sizes(*this, in.dims(0));
  return {{ElementType::I64, Dims{Dim(std::ssize(sizes))}, sizes}};
}

void Shape::evaluate(Inputs in, Outputs out) const {
  std::ranges::copy(selected_sizes(*this, in[0].shape()),
                    out[0].mutable_values<std::int64_t>().begin());
}

Types Size::infer(const Operands& in) const {
  return {{ElementType::I64, Dims(), Dims{in.ranked(0) ? product(in.dims(0)) : Dim()}}};
}

void Size::evaluate(Inputs in, Outputs out) const {
  out[0].mutable_values<std::int64_t>()[0] = in[0].size();
}

}  // namespace ingot

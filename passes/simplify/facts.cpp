#include "passes/simplify/facts.h"

#include <cstring>

#include "ir/convert.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/integer_list.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/transpose.h"

namespace ingot {
namespace {

std::optional<double> uniform_element(const Tensor& tensor) {
  if (tensor.size() == 0) return std::nullopt;
  const std::size_t width = byte_width(tensor.type());
  if (std::memcmp(tensor.data(), tensor.data() + width, tensor.byte_size() - width) != 0) {
    return std::nullopt;
  }
  return to_scalar<double>(Tensor::wrap(tensor.type(), {}, tensor.data()));
}

/// A bound that a dynamic size never passes. As in Slice's shape rule that is INT32_MAX at most,
/// but tf2onnx writes 10^9 for the end, which is as safe where the other axes are large.
std::int64_t unreachable_size(const Dims& shape) {
  constexpr std::int64_t kMoreThanMemoryHolds = std::int64_t{1} << 44;
  std::int64_t size = kMoreThanMemoryHolds;
  for (const Dim& other : shape) {
    if (other.is_number() && other.number() > 0) size = ceil_divide(size, other.number());
  }
  return std::min<std::int64_t>(size, INT32_MAX);
}

AxisSlice normalized(AxisSlice slice, const Dims& shape) {
  const Dim& size = shape[slice.axis];
  if (slice.step < 0) return slice;
  if (size.is_number()) {
    for (std::int64_t* bound : {&slice.start, &slice.end}) {
      if (*bound < 0) *bound = std::max<std::int64_t>(*bound + size.number(), 0);
    }
  }
  if (slice.end >= (size.is_number() ? size.number() : unreachable_size(shape)))
    slice.end = INT64_MAX;
  return slice;
}

}  // namespace

std::optional<std::int64_t> known_rank(const Value* value) {
  if (value == nullptr || !value->type.is_tensor() || !value->type.shape) return std::nullopt;
  return std::ssize(*value->type.shape);
}

std::optional<double> uniform_value(const Value* value) {
  if (const Node* producer = value->producer()) {
    if (const auto* fill = producer->op().as<ConstantOfShape>())
      return uniform_element(fill->value);
    if (producer->op().is<Expand>()) value = producer->input(0);
  }
  return value->constant() != nullptr ? uniform_element(*value->constant()) : std::nullopt;
}

bool has_few_readers(const Value& weights) {
  constexpr std::size_t kMaxCopies = 4;
  return weights.uses().size() <= kMaxCopies;
}

bool broadcast_keeps_shape(const Value* value, const std::optional<Dims>& other) {
  if (!other) return false;
  const Dims shape = value->type.shape.value_or(Dims());
  return other->size() <= shape.size() &&
         std::equal(other->rbegin(), other->rend(), shape.rbegin(),
                    [](const Dim& size, const Dim& own) { return size == 1 || size == own; });
}

bool keeps_element_order(const Dims& shape, Permutation permutation) {
  std::erase_if(permutation, [&](std::int64_t axis) { return shape[axis] == 1; });
  return std::ranges::is_sorted(permutation);
}

bool keeps_element_order(const Node& node) {
  if (node.op().has(Trait::Reshapes)) return node.output()->type.is_tensor();
  const auto* transpose = node.op().as<Transpose>();
  // In a body, a Transpose that does not fit its data has no shape.
  if (transpose == nullptr || !known_rank(node.input(0)) || !known_rank(node.output()))
    return false;
  const Dims& shape = *node.input(0)->type.shape;
  return keeps_element_order(shape, transpose->permutation(std::ssize(shape)));
}

std::optional<std::vector<AxisSlice>> constant_slices(const Node& node) {
  if (!node.op().is<Slice>() || !known_rank(node.input(0)) || !known_rank(node.output())) {
    return std::nullopt;
  }
  const Operands in = node.operands();
  const std::optional<Extents> starts = number_list(in, 1);
  const std::optional<Extents> ends = number_list(in, 2);
  if (!starts || !ends) return std::nullopt;
  const std::optional<Extents> axes = listed_axes(in, 3, std::ssize(*starts));
  const std::optional<Extents> steps = in.has(4) ? number_list(in, 4) : Extents(starts->size(), 1);
  if (!axes || !steps) return std::nullopt;
  std::vector<AxisSlice> slices;
  slices.reserve(axes->size());
  for (std::size_t i = 0; i < axes->size(); ++i) {
    const AxisSlice slice{(*axes)[i], (*starts)[i], (*ends)[i], (*steps)[i]};
    slices.push_back(normalized(slice, in.dims(0)));
  }
  return slices;
}

bool may_pad(const Window& window) {
  if (window.auto_pad != AutoPad::NotSet) return window.auto_pad != AutoPad::Valid;
  return std::ranges::any_of(window.pads, [](std::int64_t pad) { return pad != 0; });
}

std::optional<Extents> constant_pads(const Node& pad) {
  if (!known_rank(pad.input(0)) || !known_rank(pad.output())) return std::nullopt;
  return to_extents(pads_of_every_axis(pad.operands()));
}

}  // namespace ingot

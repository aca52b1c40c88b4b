#include "ir/ops/indexing/selection.h"

#include <bit>
#include <cmath>

#include "ir/convert.h"
#include "ir/ops/indexing/indices.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// Data to select slices from. Without an axis it is flattened.
struct Slices {
  Slices(const Tensor& tensor, std::optional<std::int64_t> along)
      : data(along ? tensor : tensor.reshaped({tensor.size()})),
        axis(normalize_axis(along.value_or(0), data.rank())),
        count(data.shape()[axis]) {}

  Tensor data;
  std::int64_t axis;
  std::int64_t count;
};

Type selected_type(const Operands& in, std::optional<std::int64_t> axis) {
  if (!axis) return {in.element(0), Dims(1)};
  Type type = in.like(0);
  if (type.shape) (*type.shape)[normalize_axis(*axis, in.rank(0))] = Dim();
  return type;
}

Extents nonzero_positions(const Tensor& tensor) {
  const Tensor truths = convert(tensor, ElementType::Bool);
  const std::span<const bool> values = truths.values<bool>();
  Extents positions;
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    if (values[i]) positions.push_back(i);
  }
  return positions;
}

/// Integers that compare as the elements do.
std::vector<std::uint64_t> sort_keys(const Tensor& tensor) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63U;
  if (!kFloats.contains(tensor.type())) {
    std::vector<std::uint64_t> keys = to_vector<std::uint64_t>(tensor);
    const std::uint64_t flip = kSignedIntegers.contains(tensor.type()) ? kSign : 0;
    for (std::uint64_t& key : keys) key ^= flip;
    return keys;
  }
  std::vector<std::uint64_t> keys;
  keys.reserve(tensor.size());
  for (const double value : to_vector<double>(tensor)) {
    const auto magnitude = std::bit_cast<std::uint64_t>(std::abs(value));
    const std::uint64_t key = value < 0 ? kSign - magnitude : kSign + magnitude;
    keys.push_back(std::isnan(value) ? UINT64_MAX : key);
  }
  return keys;
}

/// The positions of equal slices. Each group ascends, and the groups are sorted by their slices.
std::vector<Extents> equal_groups(const Slices& slices) {
  const AxisSplit split(slices.data.shape(), slices.axis);
  const std::vector<std::uint64_t> keys = sort_keys(
      transposed(slices.data.reshaped({split.outer, split.size, split.inner}), {1, 0, 2}));
  const std::int64_t length = split.outer * split.inner;
  const auto precedes = [&](std::int64_t a, std::int64_t b) {
    return std::ranges::lexicographical_compare(std::span(keys).subspan(a * length, length),
                                                std::span(keys).subspan(b * length, length));
  };
  Extents order = identity_permutation(slices.count);
  std::ranges::stable_sort(order, precedes);
  std::vector<Extents> groups;
  for (const std::int64_t position : order) {
    if (groups.empty() || precedes(groups.back().front(), position)) groups.emplace_back();
    groups.back().push_back(position);
  }
  return groups;
}

}  // namespace

Types Compress::infer(const Operands& in) const {
  in.require_element(1, kBooleans);
  in.require_rank(1, 1);
  return {selected_type(in, axis)};
}

void Compress::evaluate(Inputs in, Outputs out) const {
  const Slices slices(in[0], axis);
  const Extents positions = nonzero_positions(in[1]);
  require(positions.empty() || positions.back() < slices.count,
          "the condition is true beyond the data's {} slices", slices.count);
  out.set(0, take(slices.data, positions, slices.axis));
}

Types NonZero::infer(const Operands& in) const {
  return {{ElementType::I64, Dims{in.ranked(0) ? Dim(in.rank(0)) : Dim(), Dim()}}};
}

void NonZero::evaluate(Inputs in, Outputs out) const {
  const Extents positions = nonzero_positions(in[0]);
  const Extents strides = strides_of(in[0].shape());
  Tensor indices = Tensor::uninitialized(ElementType::I64, {in[0].rank(), std::ssize(positions)});
  std::int64_t* next = indices.mutable_values<std::int64_t>().data();
  for (std::int64_t axis = 0; axis < in[0].rank(); ++axis) {
    for (const std::int64_t position : positions) {
      *next++ = position / strides[axis] % in[0].shape()[axis];
    }
  }
  out.set(0, indices);
}

Types Unique::infer(const Operands& in) const {
  Dim count;
  if (in.ranked(0)) {
    count = axis ? in.dims(0)[normalize_axis(*axis, in.rank(0))] : product(in.dims(0));
  }
  const Type per_distinct{ElementType::I64, Dims(1)};
  return {selected_type(in, axis), per_distinct, {ElementType::I64, Dims{count}}, per_distinct};
}

void Unique::evaluate(Inputs in, Outputs out) const {
  const Slices slices(in[0], axis);
  std::vector<Extents> groups = equal_groups(slices);
  if (!sorted) std::ranges::sort(groups);
  Extents firsts;
  Extents group_of(slices.count);
  Extents counts;
  for (const Extents& group : groups) {
    for (const std::int64_t position : group) group_of[position] = std::ssize(firsts);
    firsts.push_back(group.front());
    counts.push_back(std::ssize(group));
  }
  out.set(0, take(slices.data, firsts, slices.axis));
  out.set(1, Tensor::vector(firsts));
  out.set(2, Tensor::vector(group_of));
  out.set(3, Tensor::vector(counts));
}

}  // namespace ingot

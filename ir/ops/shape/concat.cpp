#include "ir/ops/shape/concat.h"

#include <utility>

#include "ir/ops/shape/integer_list.h"

namespace ingot {
namespace {

std::int64_t moved_axis(std::int64_t axis, const Permutation& permutation) {
  return inverse(permutation)[normalize_axis(axis, std::ssize(permutation))];
}

/// Calls `copy(offset in the whole, offset in the part, bytes)` for each of the part's contiguous
/// runs. `start` is the part's position on the axis, and is moved past it.
template <class Copy>
void for_each_run(const Tensor& whole, const Tensor& part, std::int64_t axis, std::int64_t& start,
                  const Copy& copy) {
  const AxisSplit split(whole.shape(), axis);
  const std::size_t slab = split.inner * byte_width(whole.type());
  const std::size_t run = part.shape()[axis] * slab;
  for (std::int64_t outer = 0; run > 0 && outer < split.outer; ++outer) {
    copy(((outer * split.size) + start) * slab, outer * run, run);
  }
  start += part.shape()[axis];
}

std::optional<Dims> joined_contents(const Operands& in) {
  Dims joined;
  for (std::size_t i = 0; i < in.size(); ++i) {
    const std::optional<Dims> part = in.tracked(i);
    if (!part) return std::nullopt;
    joined.insert(joined.end(), part->begin(), part->end());
  }
  return joined;
}

Dims part_sizes(const Operands& in, const Dim& whole) {
  const auto count = static_cast<std::int64_t>(in.output_count());
  if (!in.has(1)) {
    Dims sizes(count, ceil_divide(whole, count));
    sizes.back() = whole - (sizes.front() * (count - 1));
    require(!sizes.back().is_number() || sizes.back().number() >= 0,
            "cannot split a size of {} into {} parts", whole, count);
    return sizes;
  }
  Dims sizes = integer_list(in, 1).value_or(Dims(count));
  require(std::ssize(sizes) == count, "{} lists {} parts, but the node has {} outputs", sizes,
          sizes.size(), count);
  require_sizes(sizes, "the parts' sizes");
  Dim sum = 0;
  for (const Dim& size : sizes) sum = sum + size;
  require(!differ(sum, whole), "the parts {} do not add up to {}", sizes, whole);
  return sizes;
}

}  // namespace

Types Concat::infer(const Operands& in) const {
  in.require_same_element();
  std::size_t first = 0;
  while (first < in.size() && !in.ranked(first)) ++first;
  if (first == in.size()) return {in.like(0)};

  Dims shape = in.dims(first);
  const std::int64_t joint = normalize_axis(axis, in.rank(first));
  shape[joint] = 0;
  for (std::size_t i = 0; i < in.size(); ++i) {
    in.require_rank(i, in.rank(first));
    const Dims part = in.type(i).shape.value_or(Dims(shape.size()));
    for (std::int64_t k = 0; k < std::ssize(shape); ++k) {
      shape[k] =
          k == joint ? shape[k] + part[k] : unify(shape[k], part[k], "the sizes on the other axes");
    }
  }
  return {{in.element(0), shape, joined_contents(in)}};
}

void Concat::evaluate(Inputs in, Outputs out) const {
  const std::int64_t joint = normalize_axis(axis, out[0].rank());
  std::int64_t start = 0;
  for (std::size_t i = 0; i < in.size(); ++i) {
    for_each_run(out[0], in[i], joint, start,
                 [&](std::size_t whole, std::size_t part, std::size_t bytes) {
                   std::copy_n(in[i].data() + part, bytes, out[0].mutable_data() + whole);
                 });
  }
}

std::optional<Operator> Concat::permuted(const Permutation& permutation) const {
  return Concat{moved_axis(axis, permutation)};
}

Types Split::infer(const Operands& in) const {
  require(!num_outputs || std::cmp_equal(*num_outputs, in.output_count()),
          "num_outputs is {}, but the node has {} outputs", num_outputs.value_or(0),
          in.output_count());
  const std::int64_t cut = normalize_axis(axis, in.rank(0));
  const Dims sizes = part_sizes(in, in.dims(0)[cut]);
  const std::optional<Dims> contents = to_extents(sizes) ? in.tracked(0) : std::nullopt;
  Types parts(sizes.size(), in.like(0));
  std::int64_t start = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    Dims shape = in.dims(0);
    shape[cut] = sizes[i];
    parts[i].shape = shape;
    if (!contents) continue;
    const std::int64_t end = start + sizes[i].number();
    parts[i].contents = Dims(contents->begin() + start, contents->begin() + end);
    start = end;
  }
  return parts;
}

void Split::evaluate(Inputs in, Outputs out) const {
  const std::int64_t cut = normalize_axis(axis, in[0].rank());
  std::int64_t start = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    for_each_run(in[0], out[i], cut, start,
                 [&](std::size_t whole, std::size_t part, std::size_t bytes) {
                   std::copy_n(in[0].data() + whole, bytes, out[i].mutable_data() + part);
                 });
  }
}

std::optional<Operator> Split::permuted(const Permutation& permutation) const {
  return Split{moved_axis(axis, permutation), num_outputs};
}

}  // namespace ingot

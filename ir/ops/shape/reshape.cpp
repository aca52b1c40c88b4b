#include "ir/ops/shape/reshape.h"

#include "base/limits.h"
#include "ir/ops/shape/integer_list.h"

namespace ingot {
namespace {

Types reshaped(const Operands& in, std::optional<Dims> shape) {
  return {{in.element(0), std::move(shape), in.tracked(0)}};
}

bool contains(const Dims& dims, const Dim& dim) { return std::ranges::count(dims, dim) > 0; }

/// The size that makes `taken` hold as many elements as `available`. Equal sizes cancel first,
/// because Dim cannot divide by a sum.
Dim leftover(Dims available, const Dims& taken) {
  Dim divisor = 1;
  for (const Dim& size : taken) {
    const auto equal = std::ranges::find(available, size);
    if (equal != available.end()) {
      available.erase(equal);
    } else {
      divisor = divisor * size;
    }
  }
  return divisor == 0 ? Dim() : floor_divide(product(available), divisor);
}

bool is_positive(const Dim& size) { return (size - 1).is_non_negative(); }

/// Whether `whole` is certainly 0 whenever `size` is.
bool vanishes_with(const Dim& whole, const Dim& size) {
  return floor_divide(whole, size) * size == whole;
}

/// How many of the first `parts` multiply to `whole`, or 0.
std::size_t leading_factors(std::span<const Dim> parts, const Dim& whole) {
  Dim so_far = 1;
  for (std::size_t i = 0; i < parts.size() && parts[i] != -1; ++i) {
    so_far = so_far * parts[i];
    if (so_far == whole) return i + 1;
  }
  return 0;
}

/// How many of the first sizes only keep, split or merge the data's axes, in their order.
std::size_t regrouped_sizes(const Dims& sizes, const Dims& data) {
  std::size_t done = 0;
  for (std::size_t used = 0; done < sizes.size() && used < data.size();) {
    const std::size_t split = leading_factors(std::span(sizes).subspan(done), data[used]);
    const std::size_t merged = leading_factors(std::span(data).subspan(used), sizes[done]);
    if (split == 0 && merged == 0) break;
    done += split > 0 ? split : 1;
    used += split > 0 ? 1 : merged;
  }
  return done;
}

/// A size that is 0 in some run copies the data's size at its axis. This tells where that cannot
/// happen or gives 0 all the same. Sizes that regroup the data are trusted too, since exporters
/// write little else: they can only be wrong about the shape of an empty tensor.
bool stands_for_itself(const Dims& requested, const Dims& data, std::size_t axis) {
  const Dim& size = requested[axis];
  if (axis >= data.size() || is_positive(size) || vanishes_with(data[axis], size)) return true;
  Dims sizes = requested;
  for (std::size_t i = 0; i < std::min(sizes.size(), data.size()); ++i) {
    if (sizes[i] == 0) sizes[i] = data[i];
  }
  return axis < regrouped_sizes(sizes, data) ||
         sizes.size() - axis <=
             regrouped_sizes({sizes.rbegin(), sizes.rend()}, {data.rbegin(), data.rend()});
}

/// Turns the requested sizes into the output's, and leaves unknown those that are left to find.
Dims plain_sizes(const Dims& requested, const Dims& data, bool allowzero) {
  const bool has_open_size = contains(requested, -1);
  Dims sizes = requested;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    Dim& size = sizes[axis];
    const bool is_size = size.is_non_negative() || contains(data, size) || has_open_size;
    if (size == -1 || size.is_unknown() || !is_size ||
        !(size.is_number() || allowzero || stands_for_itself(requested, data, axis))) {
      size = Dim();
    }
  }
  return sizes;
}

}  // namespace

Types Reshape::infer(const Operands& in) const {
  const std::optional<Dims> requested = integer_list(in, 1);
  if (!requested) return reshaped(in, std::nullopt);
  require_supported_rank(requested->size());
  const auto is_below_open = [](const Dim& size) { return size.is_number() && size.number() < -1; };
  require(std::ranges::count(*requested, Dim(-1)) <= 1 &&
              std::ranges::none_of(*requested, is_below_open),
          "the shape {} may have one -1 and no other negative size", *requested);

  const Dims data = in.type(0).shape.value_or(Dims(requested->size()));
  Dims shape = plain_sizes(*requested, data, allowzero);
  Dims available = data;
  Dims taken;
  std::vector<std::size_t> open;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !allowzero) {
      require(axis < data.size(), "the shape {} copies axis {}, which the data lacks", *requested,
              axis);
      shape[axis] = data[axis];
      available[axis] = 1;
    } else if (shape[axis].is_unknown()) {
      open.push_back(axis);
    } else {
      taken.push_back(shape[axis]);
    }
  }
  if (!in.ranked(0)) return reshaped(in, shape);

  // Beside a size that may be zero, the element count says nothing about any entry but a -1.
  if (open.size() == 1 && ((*requested)[open[0]] == -1 ||
                           std::ranges::count_if(shape, is_positive) + 1 == std::ssize(shape))) {
    shape[open[0]] = leftover(available, taken);
  }
  const bool is_undecided = to_extents(data) && to_extents(*requested) && !to_extents(shape);
  require(!is_undecided && !differ(product(shape), product(data)), "cannot reshape {} to {}", data,
          *requested);
  return reshaped(in, shape);
}

Types Flatten::infer(const Operands& in) const {
  if (!in.ranked(0)) return reshaped(in, Dims(2));
  const std::span<const Dim> dims = in.dims(0);
  const std::int64_t split = axis == in.rank(0) ? axis : normalize_axis(axis, in.rank(0));
  return reshaped(in, Dims{product(dims.first(split)), product(dims.subspan(split))});
}

Types Squeeze::infer(const Operands& in) const {
  const std::optional<Dims> listed = in.has(1) ? integer_list(in, 1) : Dims();
  if (!listed || !in.ranked(0)) return reshaped(in, std::nullopt);
  Dims shape = in.dims(0);
  if (listed->empty()) {
    if (!to_extents(shape)) return reshaped(in, std::nullopt);
    std::erase(shape, Dim(1));
    return reshaped(in, shape);
  }
  const std::optional<Extents> numbers = to_extents(*listed);
  if (!numbers) {
    require(listed->size() <= shape.size(), "cannot remove {} axes of {}", listed->size(), shape);
    return reshaped(in, Dims(shape.size() - listed->size()));
  }
  Extents axes = normalize_axes(*numbers, in.rank(0));
  std::ranges::sort(axes, std::greater());
  for (const std::int64_t axis : axes) {
    require(!differ(shape[axis], 1), "cannot remove axis {}, whose size is {}", axis, shape[axis]);
    shape.erase(shape.begin() + axis);
  }
  return reshaped(in, shape);
}

Types Unsqueeze::infer(const Operands& in) const {
  const std::optional<Dims> listed = integer_list(in, 1);
  if (!listed || !in.ranked(0)) return reshaped(in, std::nullopt);
  const std::int64_t rank = in.rank(0) + std::ssize(*listed);
  require_supported_rank(rank);
  const std::optional<Extents> numbers = to_extents(*listed);
  if (!numbers) return reshaped(in, Dims(rank));
  Extents axes = normalize_axes(*numbers, rank);
  std::ranges::sort(axes);
  Dims shape = in.dims(0);
  for (const std::int64_t axis : axes) shape.insert(shape.begin() + axis, Dim(1));
  return reshaped(in, shape);
}

}  // namespace ingot

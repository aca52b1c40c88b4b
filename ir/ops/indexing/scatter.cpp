#include "ir/ops/indexing/scatter.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/dispatch.h"
#include "ir/ops/indexing/indices.h"

namespace ingot {
namespace {

/// Checks the updates against the shape that the indices call for, where that is known.
void check_updates(const Operands& in, const std::optional<Dims>& shape) {
  require(in.element(2) == in.element(0), "the updates are {}, but the data is {}", in.element(2),
          in.element(0));
  if (!shape) return;
  require(std::ranges::equal(in.dims(2), *shape, std::not_fn(differ)),
          "the updates must have the shape {}, but have {}", *shape, in.dims(2));
}

template <class T>
T reduce(ScatterReduction reduction, T held, T update) {
  // Integers wrap, which only unsigned ones may.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  if (reduction == ScatterReduction::Add) return static_cast<T>(Wrapping(held) + Wrapping(update));
  if (reduction == ScatterReduction::Mul) return static_cast<T>(Wrapping(held) * Wrapping(update));
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(update)) return update;
  }
  return reduction == ScatterReduction::Max ? std::max(held, update) : std::min(held, update);
}

ElementType reduction_type(ElementType type) {
  if (kHalfFloats.contains(type)) return ElementType::F32;
  return kFloats.contains(type) || type == ElementType::U64 ? type : ElementType::I64;
}

void reduce_runs(const Tensor& updates, const Runs& runs, ScatterReduction reduction,
                 Tensor& target) {
  Tensor wide = convert(target, reduction_type(target.type()));
  const Tensor wide_updates = convert(updates, wide.type());
  dispatch<float, double, std::int64_t, std::uint64_t>(wide.type(), [&]<class T>() {
    const T* update = wide_updates.values<T>().data();
    for (const std::int64_t offset : runs.offsets) {
      for (T& held : wide.mutable_values<T>().subspan(offset, runs.length)) {
        held = reduce(reduction, held, *update++);
      }
    }
  });
  if (wide.type() != target.type()) convert_into(wide, target);
}

void scatter(const Tensor& data, const Tensor& updates, const Runs& runs,
             ScatterReduction reduction, Tensor& target) {
  target.copy_from(data);
  if (reduction != ScatterReduction::None) {
    reduce_runs(updates, runs, reduction, target);
    return;
  }
  const std::size_t width = byte_width(data.type());
  const std::size_t bytes = runs.length * width;
  for (std::size_t i = 0; i < runs.offsets.size(); ++i) {
    std::copy_n(updates.data() + (i * bytes), bytes,
                target.mutable_data() + (runs.offsets[i] * width));
  }
}

}  // namespace

Types ScatterElements::infer(const Operands& in) const {
  check_element_indices(in, axis);
  check_updates(in, in.dims(1));
  return {in.like(0)};
}

void ScatterElements::evaluate(Inputs in, Outputs out) const {
  scatter(in[0], in[2], {element_offsets(in[0].shape(), in[1], axis)}, reduction, out[0]);
}

Types ScatterND::infer(const Operands& in) const {
  check_updates(in, check_tuple_indices(in, 0));
  return {in.like(0)};
}

void ScatterND::evaluate(Inputs in, Outputs out) const {
  scatter(in[0], in[2], tuple_runs(in[0].shape(), in[1], 0), reduction, out[0]);
}

Types TensorScatter::infer(const Operands& in) const {
  in.require_same_element(0, 2);
  in.require_rank(1, in.rank(0));
  const std::int64_t sequence = normalize_axis(axis, in.rank(0));
  require(sequence != 0, "the axis cannot be 0, which is the batch");
  for (std::int64_t k = 0; k < in.rank(0); ++k) {
    const Dim spare = in.dims(0)[k] - in.dims(1)[k];
    require(!spare.is_number() || spare == 0 || (k == sequence && spare.number() > 0),
            "the update does not fit the cache on axis {}", k);
  }
  in.require_element(2, kIndexTypes);
  in.require_rank(2, 1);
  if (in.has(2)) unify(in.dims(2)[0], in.dims(0)[0], "the batch sizes of cache and write indices");
  return {in.like(0)};
}

void TensorScatter::evaluate(Inputs in, Outputs out) const {
  const std::int64_t sequence = normalize_axis(axis, in[0].rank());
  const AxisSplit cache(in[0].shape(), sequence);
  const std::int64_t length = in[1].shape()[sequence];
  const std::int64_t per_item = element_count(in[0].shape(), 1, sequence);
  const Extents starts = in.has(2) ? to_vector<std::int64_t>(in[2]) : Extents();
  Runs runs{{}, cache.inner};
  for (std::int64_t outer = 0; in[1].size() > 0 && outer < cache.outer; ++outer) {
    const std::int64_t start = starts.empty() ? 0 : starts[outer / per_item];
    require(mode == CacheMode::Circular || (start >= 0 && start <= cache.size - length),
            "cannot write {} positions at {} in a cache of {}", length, start, cache.size);
    for (std::int64_t i = 0; i < length; ++i) {
      const std::int64_t position = ((start % cache.size) + cache.size + i) % cache.size;
      runs.offsets.push_back(((outer * cache.size) + position) * cache.inner);
    }
  }
  scatter(in[0], in[1], runs, ScatterReduction::None, out[0]);
}

}  // namespace ingot

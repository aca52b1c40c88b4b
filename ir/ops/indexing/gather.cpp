#include "ir/ops/indexing/gather.h"

#include "ir/convert.h"
#include "ir/ops/indexing/indices.h"

namespace ingot {
namespace {

std::optional<Dims> gathered_contents(const Operands& in) {
  const std::optional<Dims> source = in.tracked(0);
  std::optional<Dims> contents = source ? in.tracked(1) : std::nullopt;
  if (!source || !contents) return std::nullopt;
  for (Dim& index : *contents) {
    index =
        index.is_number() ? (*source)[normalize_index(index.number(), std::ssize(*source))] : Dim();
  }
  return contents;
}

}  // namespace

Types Gather::infer(const Operands& in) const {
  in.require_element(1, kIndexTypes);
  Dims shape = in.dims(0);
  const auto place = shape.erase(shape.begin() + normalize_axis(axis, in.rank(0)));
  shape.insert(place, in.dims(1).begin(), in.dims(1).end());
  return {{in.element(0), shape, gathered_contents(in)}};
}

void Gather::evaluate(Inputs in, Outputs out) const {
  const std::int64_t indexed = normalize_axis(axis, in[0].rank());
  Extents positions = to_vector<std::int64_t>(in[1]);
  for (std::int64_t& index : positions) index = normalize_index(index, in[0].shape()[indexed]);
  take_into(in[0], positions, indexed, out[0]);
}

Types GatherElements::infer(const Operands& in) const {
  check_element_indices(in, axis);
  return {{in.element(0), in.dims(1), gathered_contents(in)}};
}

void GatherElements::evaluate(Inputs in, Outputs out) const {
  gather_runs(in[0], {element_offsets(in[0].shape(), in[1], axis)}, out[0]);
}

Types GatherND::infer(const Operands& in) const {
  return {{in.element(0), check_tuple_indices(in, batch_dims)}};
}

void GatherND::evaluate(Inputs in, Outputs out) const {
  gather_runs(in[0], tuple_runs(in[0].shape(), in[1], batch_dims), out[0]);
}

}  // namespace ingot

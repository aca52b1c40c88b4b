#include "ir/ops/indexing/reverse_sequence.h"

#include "ir/convert.h"
#include "ir/ops/indexing/indices.h"

namespace ingot {

Types ReverseSequence::infer(const Operands& in) const {
  require(in.rank(0) >= 2, "the data needs at least 2 axes, but is {}", in.type(0));
  require((batch_axis == 0 && time_axis == 1) || (batch_axis == 1 && time_axis == 0),
          "batch_axis and time_axis must be 0 and 1 in either order, but are {} and {}", batch_axis,
          time_axis);
  in.require_element(1, kIndexTypes);
  in.require_rank(1, 1);
  unify(in.dims(0)[batch_axis], in.dims(1)[0], "the batch size and the number of lengths");
  return {in.like(0)};
}

void ReverseSequence::evaluate(Inputs in, Outputs out) const {
  const Extents& shape = in[0].shape();
  const Extents lengths = to_vector<std::int64_t>(in[1]);
  for (const std::int64_t length : lengths) {
    require(length >= 0 && length <= shape[time_axis],
            "a length is {}, but there are {} time steps", length, shape[time_axis]);
  }
  if (in[0].size() == 0) return;
  const Extents strides = strides_of(shape);
  Runs runs{{}, strides[1]};
  for_each_index(std::span(shape).first(2), [&](const Extents& index) {
    const std::int64_t item = index[batch_axis];
    const std::int64_t time = index[time_axis];
    const std::int64_t source = time < lengths[item] ? lengths[item] - 1 - time : time;
    runs.offsets.push_back((item * strides[batch_axis]) + (source * strides[time_axis]));
  });
  gather_runs(in[0], runs, out[0]);
}

}  // namespace ingot

#include "ir/ops/normalization/group_normalization.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/normalization/moments.h"

namespace ingot {
namespace {

/// Checks the operands, and gives the number of channels.
Dim checked_channels(const Operands& in) {
  in.require_same_element();
  Dim channels;
  if (in.ranked(0)) {
    require(in.rank(0) >= 2, "input 0 needs a batch and a channel axis, but is {}", in.type(0));
    channels = in.dims(0)[1];
  }
  for (const std::size_t i : {1, 2}) {
    in.require_rank(i, 1);
    if (in.ranked(i)) channels = unify(channels, in.dims(i)[0], "the numbers of channels");
  }
  return channels;
}

}  // namespace

Types GroupNormalization::infer(const Operands& in) const {
  require(num_groups > 0, "num_groups must be positive, but is {}", num_groups);
  const Dim channels = checked_channels(in);
  require(!channels.is_number() || channels.number() % num_groups == 0,
          "{} channels do not split into {} groups", channels, num_groups);
  return {in.like(0)};
}

void GroupNormalization::evaluate(Inputs in, Outputs out) const {
  if (in[0].size() == 0) return;
  const AxisSplit split(in[0].shape(), 1);
  const std::int64_t width = split.size / num_groups * split.inner;
  const std::vector<double> scale = to_vector<double>(in[1]);
  const std::vector<double> bias = to_vector<double>(in[2]);
  std::vector<double> values = to_vector<double>(in[0]);
  for (std::int64_t start = 0; start < std::ssize(values); start += width) {
    const Moments moments = Moments::of(std::span(values).subspan(start, width));
    const double factor = 1 / std::sqrt(moments.variance + epsilon);
    for (std::int64_t i = start; i < start + width; ++i) {
      const std::int64_t channel = i / split.inner % split.size;
      values[i] = ((values[i] - moments.mean) * factor * scale[channel]) + bias[channel];
    }
  }
  convert_into(Tensor::vector(values), out[0]);
}

Types InstanceNormalization::infer(const Operands& in) const {
  checked_channels(in);
  return {in.like(0)};
}

void InstanceNormalization::evaluate(Inputs in, Outputs out) const {
  GroupNormalization{.num_groups = in[0].shape()[1], .epsilon = epsilon}.evaluate(in, out);
}

}  // namespace ingot

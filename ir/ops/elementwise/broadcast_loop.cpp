#include "ir/ops/elementwise/broadcast_loop.h"

namespace ingot {

BroadcastLoop::BroadcastLoop(const Extents& output, const std::vector<Extents>& inputs)
    : size_(element_count(output)) {
  if (size_ <= 1) {
    axes_.push_back({1, {1, 1, 1}});
    return;
  }
  std::vector<Extents> strides;
  strides.reserve(inputs.size());
  for (const Extents& input : inputs) strides.push_back(broadcast_strides(input, output));

  const auto continues = [](const Axis& inner, const Axis& outer) {
    return std::ranges::equal(inner.strides, outer.strides, [&](std::int64_t a, std::int64_t b) {
      return a * inner.extent == b;
    });
  };
  for (std::size_t a = output.size(); a-- > 0;) {
    if (output[a] == 1) continue;
    Axis axis{output[a], {}};
    for (std::size_t i = 0; i < inputs.size(); ++i) axis.strides.at(i) = strides[i][a];
    if (!axes_.empty() && continues(axes_.back(), axis)) {
      axes_.back().extent *= axis.extent;
    } else {
      axes_.push_back(axis);
    }
  }
}

BroadcastLoop::Offsets BroadcastLoop::seek(std::int64_t element, Index& index) const {
  Offsets row{};
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    index[a] = element % axes_[a].extent;
    element /= axes_[a].extent;
    if (a == 0) continue;
    for (std::size_t i = 0; i < kMaxInputs; ++i) row[i] += index[a] * axes_[a].strides[i];
  }
  return row;
}

}  // namespace ingot

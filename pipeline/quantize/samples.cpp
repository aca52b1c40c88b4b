#include "pipeline/quantize/samples.h"

#include <numeric>

namespace ingot {

SampleList SampleList::all(const Dataset& data, StateLinks state) {
  SampleList list{&data, std::move(state), std::vector<std::size_t>(data.size())};
  std::iota(list.indices.begin(), list.indices.end(), 0);
  return list;
}

SampleList SampleList::some(std::size_t count) const {
  count = std::min(count, size());
  SampleList list{data, state, {}, padding_mask};
  for (std::size_t i = 0; i < count; ++i) {
    list.indices.push_back(indices[state.empty() ? i * size() / count : i]);
  }
  return list;
}

SampleList SampleList::hold_out() {
  constexpr std::size_t kOneIn = 4;
  require(
      size() > 1,
      "a budget is checked on samples that did not calibrate, so it needs two or more; an array "
      "whose rows the model may join is one, unless it is a stack with one more leading axis");
  const std::size_t count = std::max<std::size_t>(size() / kOneIn, 1);
  SampleList held{data, state};
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < size(); ++i) {
    const bool is_held =
        state.empty() ? (i + 1) * count / size() > i * count / size() : i + count >= size();
    (is_held ? held.indices : kept).push_back(indices[i]);
  }
  indices = std::move(kept);
  return held;
}

}  // namespace ingot

#include "ir/ops/shape/pad.h"

#include "ir/convert.h"
#include "ir/dispatch.h"
#include "ir/ops/shape/integer_list.h"

namespace ingot {
namespace {

constexpr std::int64_t kFilled = -1;

Dims spread_pads(const Dims& pads, const Extents& axes, std::int64_t rank) {
  require(pads.size() == 2 * axes.size(), "the pads {} must have two entries for each of {} axes",
          pads, axes.size());
  Dims all(2 * rank, 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    all[axes[i]] = pads[i];
    all[rank + axes[i]] = pads[axes.size() + i];
  }
  return all;
}

std::int64_t modulo(std::int64_t a, std::int64_t b) { return ((a % b) + b) % b; }

/// Which of `size` elements shows at a position that may lie outside them.
std::int64_t shown_at(std::int64_t position, std::int64_t size, PadMode mode) {
  if (position >= 0 && position < size) return position;
  if (mode == PadMode::Constant) return kFilled;
  if (mode == PadMode::Wrap) return modulo(position, size);
  if (mode == PadMode::Edge || size == 1) return position < 0 ? 0 : size - 1;
  const std::int64_t period = 2 * (size - 1);
  const std::int64_t phase = modulo(position, period);
  return std::min(phase, period - phase);
}

/// For each position on an axis of the output, the one that it shows of the data, or kFilled.
Extents sources_along(std::int64_t size, std::int64_t before, std::int64_t after, PadMode mode) {
  const std::int64_t skipped = -std::clamp<std::int64_t>(before, -size, 0);
  const std::int64_t kept = size - skipped + std::clamp<std::int64_t>(after, -size, 0);
  require(kept > 0 || mode == PadMode::Constant, "mode {} needs an element to repeat on each axis",
          name_of(mode));
  Extents sources(size + before + after, kFilled);
  for (std::int64_t i = 0; kept > 0 && i < std::ssize(sources); ++i) {
    const std::int64_t shown = shown_at(i - std::max<std::int64_t>(before, 0), kept, mode);
    if (shown != kFilled) sources[i] = skipped + shown;
  }
  return sources;
}

}  // namespace

Dims pads_of_every_axis(const Operands& in) {
  const std::optional<Extents> axes = listed_axes(in, 3, in.rank(0));
  const std::optional<Dims> pads = integer_list(in, 1);
  if (!axes) return Dims(2 * in.rank(0));
  return spread_pads(pads.value_or(Dims(2 * axes->size())), *axes, in.rank(0));
}

Types Pad::infer(const Operands& in) const {
  if (in.has(2)) {
    require(in.element(2) == in.element(0) && !differ(product(in.dims(2)), 1),
            "the constant value must be one {}, but is {}", in.element(0), in.type(2));
  }
  const Dims pads = pads_of_every_axis(in);
  Dims shape = in.dims(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = shape[axis] + pads[axis] + pads[shape.size() + axis];
  }
  return {{in.element(0), shape}};
}

void Pad::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const std::int64_t rank = in[0].rank();
  const Dims pads =
      spread_pads(to_dims(to_vector<std::int64_t>(in[1])), listed_axes(in, 3, rank), rank);
  std::vector<Extents> sources;
  sources.reserve(rank);
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    sources.push_back(
        sources_along(in[0].shape()[axis], pads[axis].number(), pads[rank + axis].number(), mode));
  }
  const Extents strides = strides_of(in[0].shape());
  dispatch_width(in[0].type(), [&]<class T>() {
    const T fill = in.has(2) ? in[2].bits<T>().front() : T{0};
    const std::span<const T> data = in[0].bits<T>();
    const auto element_at = [&](const Extents& index) {
      std::int64_t offset = 0;
      for (std::int64_t axis = 0; axis < rank; ++axis) {
        if (sources[axis][index[axis]] == kFilled) return fill;
        offset += sources[axis][index[axis]] * strides[axis];
      }
      return data[offset];
    };
    T* next = out[0].mutable_bits<T>().data();
    for_each_index(out[0].shape(), [&](const Extents& index) { *next++ = element_at(index); });
  });
}

}  // namespace ingot

#include "ir/ops/convolution/pool.h"

#include <cmath>
#include <limits>

#include "base/stop.h"
#include "ir/convert.h"

namespace ingot {
namespace {

/// The elements under one window.
struct Footprint {
  std::vector<std::int64_t> offsets;
  double padded_count = 1;
};

Footprint footprint_at(const Geometry& geometry, const Extents& position) {
  Footprint footprint{{0}};
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    const std::int64_t start = geometry.source(axis, position[axis], 0);
    const auto taps_before = [&](std::int64_t bound) {
      return std::clamp<std::int64_t>(ceil_divide(bound - start, geometry.dilations[axis]), 0,
                                      geometry.kernel[axis]);
    };
    const std::int64_t size = geometry.input[axis];
    footprint.padded_count *= static_cast<double>(taps_before(size + geometry.pads_end[axis]));
    const std::int64_t first = taps_before(0);
    const std::int64_t last = taps_before(size);
    std::vector<std::int64_t> offsets;
    for (const std::int64_t outer : footprint.offsets) {
      for (std::int64_t tap = first; tap < last; ++tap) {
        offsets.push_back((outer * size) + geometry.source(axis, position[axis], tap));
      }
    }
    footprint.offsets = std::move(offsets);
  }
  return footprint;
}

/// The first largest element's offset. NaN counts as the largest.
std::int64_t find_winner(const double* plane, const Footprint& footprint) {
  std::int64_t winner = -1;
  for (const std::int64_t offset : footprint.offsets) {
    if (std::isnan(plane[offset])) return offset;
    if (winner < 0 || plane[offset] > plane[winner]) winner = offset;
  }
  return winner;
}

double summarize(const Pooling& pooling, const double* plane, const Footprint& footprint) {
  const auto p = static_cast<double>(pooling.p);
  double sum = 0;
  for (const std::int64_t offset : footprint.offsets) {
    sum += pooling.kind == PoolKind::Lp ? std::pow(std::abs(plane[offset]), p) : plane[offset];
  }
  if (pooling.kind == PoolKind::Lp) return std::pow(sum, 1 / p);
  return sum / (pooling.count_include_pad ? footprint.padded_count
                                          : static_cast<double>(footprint.offsets.size()));
}

double lowest_of(ElementType type) {
  if (type == ElementType::U8) return 0;
  return type == ElementType::I8 ? INT8_MIN : std::numeric_limits<float>::lowest();
}

std::int64_t to_column_major(std::int64_t offset, const Extents& sizes) {
  std::int64_t result = 0;
  for (std::size_t axis = sizes.size(); axis-- > 0; offset /= sizes[axis]) {
    result = (result * sizes[axis]) + (offset % sizes[axis]);
  }
  return result;
}

Overhang overhang_of(const Pooling& pooling) {
  return pooling.ceil_mode ? Overhang::Kept : Overhang::FirstOnly;
}

template <class... Pool>
const Pooling* find_pooling(const Operator& op) {
  const Pooling* found = nullptr;
  ((found = op.is<Pool>() ? &op.as<Pool>()->pooling : found), ...);
  return found;
}

}  // namespace

Dims Pooling::output_dims(const Dims& data) const {
  require(data.size() >= (global ? 2 : 3), "the input {} needs a batch, channels and spatial axes",
          data);
  require(p >= 1, "p is {}, but must be positive", p);
  const Dims sizes = spatial(data);
  return with_spatial(
      data[0], data[1],
      global ? Dims(sizes.size(), 1)
             : window.output_dims(sizes, to_dims(window.kernel_shape), overhang_of(*this)));
}

Geometry Pooling::geometry(const Extents& data) const {
  const Extents sizes = spatial(data);
  if (!global) return window.resolve(sizes, window.kernel_shape, overhang_of(*this));
  const Extents ones(sizes.size(), 1);
  const Extents zeros(sizes.size(), 0);
  return {sizes, sizes, ones, ones, zeros, zeros, ones};
}

Tensor Pooling::apply(const Tensor& data, std::vector<std::int64_t>* winners) const {
  const Geometry sizes = geometry(data.shape());
  const Tensor wide = convert(data, ElementType::F64);
  Tensor result = Tensor::uninitialized(
      ElementType::F64, with_spatial(data.shape()[0], data.shape()[1], sizes.output));
  if (winners != nullptr) winners->resize(result.size());
  if (result.size() == 0) return result;
  const std::span<double> y = result.mutable_values<double>();
  const std::int64_t planes = element_count(data.shape(), 0, 2);
  const std::int64_t input_plane = element_count(sizes.input);
  const std::int64_t output_plane = element_count(sizes.output);
  std::int64_t target = 0;
  for_each_index(sizes.output, [&](const Extents& position) {
    const Footprint footprint = footprint_at(sizes, position);
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      StopScope::check();
      const double* x = wide.values<double>().data() + (plane * input_plane);
      const std::int64_t at = (plane * output_plane) + target;
      if (kind == PoolKind::Max) {
        const std::int64_t winner = find_winner(x, footprint);
        y[at] = winner < 0 ? lowest_of(data.type()) : x[winner];
        if (winners != nullptr) (*winners)[at] = winner;
      } else {
        y[at] = summarize(*this, x, footprint);
      }
    }
    ++target;
  });
  return result;
}

Types MaxPool::infer(const Operands& in) const {
  std::optional<Dims> dims;
  if (in.ranked(0)) dims = pooling.output_dims(in.dims(0));
  return {{in.element(0), dims}, {ElementType::I64, dims}};
}

void MaxPool::evaluate(Inputs in, Outputs out) const {
  std::vector<std::int64_t> winners;
  convert_into(pooling.apply(in[0], out.has(1) ? &winners : nullptr), out[0]);
  const Extents sizes = spatial(in[0].shape());
  const std::int64_t input_plane = element_count(sizes);
  const std::int64_t output_plane = element_count(spatial(out[0].shape()));
  for (std::int64_t i = 0; i < std::ssize(winners); ++i) {
    std::int64_t index = winners[i];
    if (index >= 0 && column_major) index = to_column_major(index, sizes);
    if (index >= 0) index += i / output_plane * input_plane;
    out[1].mutable_values<std::int64_t>()[i] = index;
  }
}

template <PoolKind Kind, bool Global>
Types PoolFamily<Kind, Global>::infer(const Operands& in) const {
  return {{in.element(0), pooling.output_dims(in.dims(0))}};
}

template <PoolKind Kind, bool Global>
void PoolFamily<Kind, Global>::evaluate(Inputs in, Outputs out) const {
  convert_into(pooling.apply(in[0]), out[0]);
}

template struct PoolFamily<PoolKind::Average, false>;
template struct PoolFamily<PoolKind::Lp, false>;
template struct PoolFamily<PoolKind::Max, true>;
template struct PoolFamily<PoolKind::Average, true>;
template struct PoolFamily<PoolKind::Lp, true>;

const Pooling* pooling_of(const Operator& op) {
  return find_pooling<MaxPool, AveragePool, LpPool, GlobalMaxPool, GlobalAveragePool, GlobalLpPool>(
      op);
}

}  // namespace ingot

// The lanes of the operators that move, select, reduce or normalize elements.
#include "importer/samples/rows/lanes.h"

#include <numeric>

#include "ir/convert.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/one_hot.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/linear/det.h"
#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/reduction/arg_extreme.h"
#include "ir/ops/reduction/cumulative.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/reduction/top_k.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/identity.h"
#include "ir/ops/shape/integer_list.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/transpose.h"
#include "ir/ops/shape/trilu.h"
#include "ir/ops/signal/fourier.h"
#include "ir/ops/vision/resize.h"

namespace ingot::rows {
namespace {

using MaybeLanes = std::optional<NodeLanes>;

/// Input 0 is the only data, and the outputs have its axes. Those that are `mixed` lose their
/// lanes, or are gone if the rank is lower.
MaybeLanes along(const Operands& in, const Types& out, const std::optional<Extents>& mixed,
                 std::optional<std::size_t> sizing_input = std::nullopt) {
  if (!mixed) return std::nullopt;
  const Lanes data = trailing(in.rank(0));
  Lanes result = data;
  for (const std::int64_t axis : *mixed) result[normalize_axis(axis, in.rank(0))] = {};
  if (out[0].shape->size() < result.size()) {
    std::erase_if(result, [](const Lane& lane) { return lane.id == Lane::kNone; });
  }
  return NodeLanes{{{0, data}}, std::vector(out.size(), result), sizing_input};
}

/// A slice that keeps an axis's size and direction keeps the axis.
std::optional<Extents> reversed_axes(const Operands& in) {
  constexpr std::size_t kAxes = 3;
  constexpr std::size_t kSteps = 4;
  if (!in.has(kSteps)) return Extents();
  const std::optional<Extents> steps = number_list(in, kSteps);
  const auto axes = steps ? listed_axes(in, kAxes, std::ssize(*steps)) : std::nullopt;
  if (!steps || !axes) return std::nullopt;
  Extents reversed;
  for (std::size_t i = 0; i < std::min(steps->size(), axes->size()); ++i) {
    if ((*steps)[i] < 0) reversed.push_back((*axes)[i]);
  }
  return reversed;
}

Extents padded_axes(const Operands& in) {
  const Dims pads = pads_of_every_axis(in);
  Extents padded = identity_permutation(in.rank(0));
  std::erase_if(padded,
                [&](std::int64_t axis) { return pads[axis] == 0 && pads[axis + in.rank(0)] == 0; });
  return padded;
}

/// Those along which a resize may move elements even if it keeps the size.
Extents shifted_axes(const Resize& resize, const Operands& in) {
  Extents named = resize.axes.empty() ? identity_permutation(in.rank(0)) : resize.axes;
  const CoordinateMode mode = resize.coordinate_transformation_mode;
  const bool rounds_down = resize.mode == Interpolation::Nearest &&
                           (resize.nearest_mode == NearestMode::Floor ||
                            resize.nearest_mode == NearestMode::RoundPreferFloor);
  if (mode == CoordinateMode::TfCropAndResize ||
      (mode == CoordinateMode::TfHalfPixelForNn && !rounds_down) ||
      resize.keep_aspect_ratio_policy != AspectRatioPolicy::Stretch) {
    return named;
  }
  if (!in.has(Resize::kScales) || product(in.dims(Resize::kScales)) == 0) return {};
  if (in.constant(Resize::kScales) == nullptr) return named;
  const std::vector<double> scales = to_vector<double>(*in.constant(Resize::kScales));
  Extents scaled;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (scales.at(i) != 1) scaled.push_back(named[i]);
  }
  return scaled;
}

MaybeLanes resize_lanes(const Resize& resize, const Operands& in, const Types& out) {
  const bool stretches = resize.keep_aspect_ratio_policy == AspectRatioPolicy::Stretch;
  return along(in, out, shifted_axes(resize, in),
               stretches ? std::optional(Resize::kSizes) : std::nullopt);
}

/// The output has the data's axes [0, first), the indices' axes [shared, end), and then the data's
/// from `last` on. The first `shared` axes of both inputs are the same.
NodeLanes lookup_lanes(const Operands& in, std::int64_t first, std::int64_t last,
                       std::int64_t shared, std::int64_t end) {
  const Lanes data = trailing(in.rank(0));
  Lanes indices(data.begin(), data.begin() + shared);
  for (std::int64_t axis = shared; axis < end; ++axis) indices.push_back({in.rank(0) + axis});
  Lanes result(data.begin(), data.begin() + first);
  result.insert(result.end(), indices.begin() + shared, indices.end());
  result.insert(result.end(), data.begin() + last, data.end());
  return {{{0, data}, {1, indices}}, {result}};
}

MaybeLanes indexing_lanes(const Operator& op, const Operands& in, const Types& out) {
  if (const auto* gather = op.as<Gather>()) {
    const std::int64_t axis = normalize_axis(gather->axis, in.rank(0));
    return lookup_lanes(in, axis, axis + 1, 0, in.rank(1));
  }
  if (const auto* gather = op.as<GatherND>(); gather != nullptr && in.dims(1).back().is_number()) {
    const std::int64_t shared = gather->batch_dims;
    return lookup_lanes(in, shared, shared + in.dims(1).back().number(), shared, in.rank(1) - 1);
  }
  if (const auto* gather = op.as<GatherElements>()) {
    return aligned(in, out, 0, {gather->axis}, in.rank(0));
  }
  if (const auto* one_hot = op.as<OneHot>()) {
    Lanes result = trailing(in.rank(0));
    result.insert(result.begin() + normalize_axis(one_hot->axis, in.rank(0) + 1), Lane());
    return NodeLanes{{{0, trailing(in.rank(0))}}, {result}};
  }
  return std::nullopt;
}

MaybeLanes movement_lanes(const Operator& op, const Operands& in, const Types& out) {
  if (const auto* transpose = op.as<Transpose>()) {
    const Lanes data = trailing(in.rank(0));
    return NodeLanes{{{0, data}}, {permute(data, transpose->permutation(in.rank(0)))}};
  }
  if (is_one_of<Expand, Tile>(op)) {
    return NodeLanes{{{0, trailing(in.rank(0))}}, {trailing(std::ssize(*out[0].shape))}, 1, true};
  }
  if (op.is<ConstantOfShape>()) return NodeLanes{.sizing_input = 0, .repeats = true};
  if (const auto* concat = op.as<Concat>()) return aligned(in, out, 0, {concat->axis}, in.rank(0));
  // With shared starts, the ends only say how many elements are taken.
  if (op.is<Slice>()) return along(in, out, reversed_axes(in), 2);
  if (op.is<Pad>()) return along(in, out, padded_axes(in));
  if (const auto* resize = op.as<Resize>()) return resize_lanes(*resize, in, out);
  return indexing_lanes(op, in, out);
}

/// The axis that an input gives, or `otherwise` if it is omitted.
std::optional<Extents> given_axis(const Operands& in, std::size_t slot, std::int64_t otherwise) {
  return in.has(slot) ? in.integers(slot) : Extents{otherwise};
}

MaybeLanes reduction_lanes(const Operator& op, const Operands& in, const Types& out) {
  if (is_one_of<Softmax, LogSoftmax, Hardmax, LpNormalization, ArgMax, ArgMin, TopK, Split>(op)) {
    return along(in, out, Extents{integer_attribute(op, "axis")});
  }
  if (is_one_of<ReduceSum, ReduceMean, ReduceProd, ReduceMin, ReduceMax, ReduceL1, ReduceL2,
                ReduceSumSquare, ReduceLogSum, ReduceLogSumExp>(op)) {
    return along(in, out, reduced_axes(in, integer_attribute(op, "noop_with_empty_axes") != 0));
  }
  if (is_one_of<CumSum, CumProd>(op)) return along(in, out, in.integers(1));
  if (is_one_of<Trilu, Det>(op)) return along(in, out, Extents{-2, -1});
  if (op.is<DFT>()) {
    std::optional<Extents> mixed = given_axis(in, 2, -2);
    if (mixed) mixed->push_back(-1);
    return along(in, out, mixed);
  }
  const auto* normalization = op.as<MeanVarianceNormalization>();
  if (normalization == nullptr || normalization->axes.empty()) return std::nullopt;
  return along(in, out, normalization->axes);
}

MaybeLanes quantization_lanes(const Operator& op, const Operands& in, const Types& out) {
  const bool is_per_tensor = integer_attribute(op, "block_size") == 0 && product(in.dims(1)) == 1;
  if (is_per_tensor) return along(in, out, Extents());
  const Extents mixed{integer_attribute(op, "axis")};
  return in.rank(1) > 1 ? aligned(in, out, 0, mixed, in.rank(0)) : along(in, out, mixed);
}

}  // namespace

Lanes trailing(std::int64_t rank) {
  Lanes lanes;
  while (rank-- > 0) lanes.push_back({rank});
  return lanes;
}

NodeLanes aligned(const Operands& in, const Types& out, std::size_t first, const Extents& mixed,
                  std::int64_t rank) {
  NodeLanes lanes;
  for (std::size_t slot = first; slot < in.size(); ++slot) {
    if (in.has(slot)) lanes.inputs[slot] = trailing(in.rank(slot));
  }
  for (const Type& type : out) {
    Lanes& result = lanes.outputs.emplace_back(trailing(std::ssize(*type.shape)));
    for (const std::int64_t axis : mixed) {
      result.at(std::ssize(result) - rank + normalize_axis(axis, rank)) = {};
    }
  }
  return lanes;
}

Extents axis_range(std::int64_t first, std::int64_t last) {
  Extents axes(std::max<std::int64_t>(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

MaybeLanes lanes_of(const Operator& op, const Operands& in, const Types& out) {
  if (op.has(Trait::Elementwise) || op.is<Dropout>()) return aligned(in, out, 0, {}, 0);
  if (is_one_of<QuantizeLinear, DequantizeLinear>(op)) return quantization_lanes(op, in, out);
  for (const auto family : {movement_lanes, reduction_lanes, layer_lanes}) {
    if (MaybeLanes lanes = family(op, in, out)) return lanes;
  }
  return std::nullopt;
}

}  // namespace ingot::rows

#include "ir/ops/vision/resize_taps.h"

#include "ir/convert.h"
#include "ir/dispatch.h"

namespace ingot {
namespace {

double input_coordinate(const Resize& op, const ResizedAxis& axis, std::int64_t position) {
  const auto unscale = [&](double x) -> double {
    const double quotient = x * axis.unscaled / axis.scaled;
    // 3 / 0.6 must reach 5 before it is rounded down, though the float 0.6 is a little too large.
    const bool snaps = axis.scale_is_rounded && op.mode == Interpolation::Nearest;
    return snaps ? static_cast<float>(quotient) : quotient;
  };
  const auto x = static_cast<double>(position);
  const auto last = static_cast<double>(axis.input_size - 1);
  const bool is_single = axis.output_size == 1;
  switch (op.coordinate_transformation_mode) {
    case CoordinateMode::HalfPixel:
      break;
    case CoordinateMode::HalfPixelSymmetric:
      return (axis.input_size / 2.0 * (1 - (axis.output_size / axis.scaled_size))) +
             unscale(x + 0.5) - 0.5;
    case CoordinateMode::PytorchHalfPixel:
      if (is_single) return 0;
      break;
    case CoordinateMode::AlignCorners:
      return is_single ? 0 : x * last / static_cast<double>(axis.output_size - 1);
    case CoordinateMode::Asymmetric:
      return unscale(x);
    case CoordinateMode::TfCropAndResize:
      return last * std::lerp(axis.roi_start, axis.roi_end,
                              is_single ? 0.5 : x / static_cast<double>(axis.output_size - 1));
    case CoordinateMode::TfHalfPixelForNn:
      return unscale(x + 0.5);
  }
  return unscale(x + 0.5) - 0.5;
}

double round_coordinate(NearestMode mode, double x) {
  if (mode == NearestMode::RoundPreferFloor) return std::ceil(x - 0.5);
  if (mode == NearestMode::RoundPreferCeil) return std::floor(x + 0.5);
  return mode == NearestMode::Floor ? std::floor(x) : std::ceil(x);
}

void add_tap(AxisTaps& taps, std::int64_t index, double weight) {
  taps.indices.push_back(std::clamp<std::int64_t>(index, 0, taps.input_size - 1));
  taps.weights.push_back(weight);
}

void add_filter_taps(const Resize& op, double center, double stretch, AxisTaps& taps) {
  const std::int64_t first = static_cast<std::int64_t>(std::floor(center)) - (taps.width / 2) + 1;
  double sum = 0;
  for (std::int64_t index = first; index < first + taps.width; ++index) {
    const bool excluded = op.exclude_outside && (index < 0 || index >= taps.input_size);
    const double distance = (static_cast<double>(index) - center) / stretch;
    add_tap(taps, index, excluded ? 0 : filter_weight(op.mode, distance, op.cubic_coeff_a));
    sum += taps.weights.back();
  }
  if (sum == 0) return;
  for (double& weight : std::span(taps.weights).last(taps.width)) weight /= sum;
}

/// Empty if the axis stays as it is.
std::optional<AxisTaps> taps_of(const Resize& op, const ResizedAxis& axis) {
  const bool is_nearest = op.mode == Interpolation::Nearest;
  const bool crops = op.coordinate_transformation_mode == CoordinateMode::TfCropAndResize;
  if (axis.scaled == axis.unscaled && axis.roi_start == 0 && axis.roi_end == 1) return std::nullopt;
  const double stretch = op.antialias ? std::max(axis.unscaled / axis.scaled, 1.0) : 1;
  AxisTaps taps{axis.axis, axis.input_size, axis.output_size};
  if (!is_nearest) {
    taps.width = 2 * static_cast<std::int64_t>(std::ceil(filter_radius(op.mode) * stretch));
  }
  for (std::int64_t position = 0; position < axis.output_size; ++position) {
    double x = input_coordinate(op, axis, position);
    if (crops && !(x >= 0 && x <= static_cast<double>(axis.input_size - 1))) {
      taps.outside.push_back(position);
      x = 0;
    }
    if (is_nearest) {
      add_tap(taps, static_cast<std::int64_t>(round_coordinate(op.nearest_mode, x)), 1.0);
    } else {
      add_filter_taps(op, x, stretch, taps);
    }
  }
  return taps;
}

Tensor resized_like(const Tensor& input, const AxisTaps& taps) {
  Extents shape = input.shape();
  shape[taps.axis] = taps.output_size;
  return Tensor::zeros(input.type(), std::move(shape));
}

Tensor select_along(const Tensor& input, const AxisTaps& taps) {
  Tensor output = resized_like(input, taps);
  const AxisSplit split(input.shape(), taps.axis);
  const std::size_t bytes = split.inner * byte_width(input.type());
  std::byte* target = output.mutable_data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (const std::int64_t index : taps.indices) {
      target = std::copy_n(input.data() + (((outer * split.size) + index) * bytes), bytes, target);
    }
  }
  return output;
}

Tensor blend_along(const Tensor& input, const AxisTaps& taps) {
  Tensor output = resized_like(input, taps);
  const AxisSplit split(input.shape(), taps.axis);
  const double* source = input.values<double>().data();
  double* target = output.mutable_values<double>().data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t k = 0; k < std::ssize(taps.indices); ++k) {
      if (taps.weights[k] == 0) continue;
      const double* from = source + (((outer * split.size) + taps.indices[k]) * split.inner);
      double* to = target + (((outer * taps.output_size) + (k / taps.width)) * split.inner);
      for (std::int64_t i = 0; i < split.inner; ++i) to[i] += taps.weights[k] * from[i];
    }
  }
  return output;
}

/// Doubles in another type. Integers round to nearest and saturate, since a cubic overshoots.
Tensor narrowed(Tensor doubles, ElementType type) {
  if (kIntegers.contains(type)) {
    const bool is_signed = kSignedIntegers.contains(type);
    const double limit = std::ldexp(1.0, bit_width(type) - (is_signed ? 1 : 0));
    for (double& value : doubles.mutable_values<double>()) {
      value = std::clamp(std::nearbyint(value), is_signed ? -limit : 0, std::nextafter(limit, 0.0));
    }
  }
  return convert(doubles, type);
}

}  // namespace

std::vector<AxisTaps> resize_taps(const Resize& op, const std::vector<ResizedAxis>& axes) {
  std::vector<AxisTaps> tables;
  for (const ResizedAxis& axis : axes) {
    if (std::optional<AxisTaps> taps = taps_of(op, axis)) tables.push_back(std::move(*taps));
  }
  return tables;
}

void fill_outside(const std::vector<AxisTaps>& tables, float value, Tensor& output) {
  for (const AxisTaps& taps : tables) {
    if (taps.outside.empty()) continue;
    const Tensor fill = narrowed(Tensor::scalar<double>(value), output.type());
    const AxisSplit split(output.shape(), taps.axis);
    dispatch_width(output.type(), [&]<class T>() {
      for (std::int64_t outer = 0; outer < split.outer; ++outer) {
        for (const std::int64_t position : taps.outside) {
          const std::int64_t first = ((outer * split.size) + position) * split.inner;
          std::ranges::fill(output.mutable_bits<T>().subspan(first, split.inner),
                            fill.bits<T>()[0]);
        }
      }
    });
  }
}

void Resize::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  Types types(in.size());
  std::vector<Operand> operands(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in.has(i)) continue;
    types[i] = Type::of(in[i]);
    operands[i] = {&types[i], &in[i]};
  }
  const std::vector<AxisTaps> tables = resize_taps(*this, *resized_axes(Operands(operands, 1)));
  Tensor data = in[0];
  if (mode == Interpolation::Nearest) {
    for (const AxisTaps& taps : tables) data = select_along(data, taps);
  } else if (!tables.empty()) {
    data = convert(data, ElementType::F64);
    for (const AxisTaps& taps : tables) data = blend_along(data, taps);
    data = narrowed(data, in[0].type());
  }
  out[0].copy_from(data);
  fill_outside(tables, extrapolation_value, out[0]);
}

}  // namespace ingot

// The shape rule of Resize. Its reference kernel is in resize_taps.cpp.
#include "ir/ops/vision/resize.h"

#include <numeric>

#include "ir/convert.h"

namespace ingot {
namespace {

/// Sizes and scales stay below this, so that doubles and Dims hold their products.
constexpr double kLargestSize = 0x1p52;

/// A scale that is a multiple of one over this is taken to be exact.
constexpr std::int64_t kScaleDenominator = 1024;

bool is_exact(float scale) {
  const double numerator = static_cast<double>(scale) * kScaleDenominator;
  return numerator == std::floor(numerator);
}

/// A rounded scale multiplies as a float, so that 10 times 0.7 is 7, as its author meant.
double scaled_size(std::int64_t size, float scale) {
  return is_exact(scale) ? static_cast<double>(size) * scale : static_cast<float>(size) * scale;
}

Dim whole_size(double size) {
  require(size < kLargestSize, "the output would have a size of {}", size);
  return static_cast<std::int64_t>(size);
}

Dim scale_dim(const Dim& size, float scale) {
  require(scale > 0 && scale < kLargestSize, "a scale must be positive, but is {}", scale);
  if (size.is_number()) return whole_size(scaled_size(size.number(), scale));
  if (!is_exact(scale)) return {};
  const auto numerator = static_cast<std::int64_t>(static_cast<double>(scale) * kScaleDenominator);
  const std::int64_t common = std::gcd(numerator, kScaleDenominator);
  return floor_divide(size * (numerator / common), kScaleDenominator / common);
}

Dim length_of(const Operands& in, std::size_t i) {
  if (!in.has(i)) return 0;
  return in.ranked(i) ? product(in.dims(i)) : Dim();
}

/// The input that sets the output's size, if that is known.
std::optional<std::size_t> sizing_input(const Operands& in) {
  const Dim scales = length_of(in, Resize::kScales);
  const Dim sizes = length_of(in, Resize::kSizes);
  require(!(scales == 0 && sizes == 0), "it needs scales or sizes");
  require(!(differ(scales, 0) && differ(sizes, 0)), "it takes scales or sizes, but has both");
  if (scales == 0 || differ(sizes, 0)) return Resize::kSizes;
  if (sizes == 0 || differ(scales, 0)) return Resize::kScales;
  return std::nullopt;
}

std::vector<std::int64_t> named_axes(const Resize& op, std::int64_t rank) {
  return op.axes.empty() ? identity_permutation(rank) : normalize_axes(op.axes, rank);
}

/// The place in `wanted` of the size whose scale all axes take.
std::size_t leading_size(AspectRatioPolicy policy, const Extents& sizes, const Extents& wanted) {
  std::vector<double> scales;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    require(sizes[i] > 0 && wanted[i] >= 0, "the sizes {} cannot keep their ratio within {}", sizes,
            wanted);
    scales.push_back(static_cast<double>(wanted[i]) / static_cast<double>(sizes[i]));
  }
  return (policy == AspectRatioPolicy::NotLarger ? std::ranges::min_element(scales)
                                                 : std::ranges::max_element(scales)) -
         scales.begin();
}

Dims keep_aspect_ratio(AspectRatioPolicy policy, const Dims& sizes, const Dims& wanted) {
  const std::optional<Extents> from = to_extents(sizes);
  const std::optional<Extents> to = to_extents(wanted);
  Dims result(sizes.size());
  if (!from || !to) return result;
  const std::size_t lead = leading_size(policy, *from, *to);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = whole_size((static_cast<double>((*from)[i]) * (*to)[lead] / (*from)[lead]) + 0.5);
  }
  return result;
}

/// The output's sizes along the named axes, which have these `sizes` in the input.
Dims output_sizes(const Resize& op, const Operands& in, const Dims& sizes) {
  Dims result(sizes.size());
  const std::optional<std::size_t> source = sizing_input(in);
  if (!source) return result;
  require(!differ(length_of(in, *source), std::ssize(sizes)),
          "input {} must have one element for each of {} axes, but is {}", *source, sizes.size(),
          in.type(*source));
  if (*source == Resize::kSizes) {
    result = in.contents(Resize::kSizes).value_or(result);
    if (op.keep_aspect_ratio_policy == AspectRatioPolicy::Stretch) return result;
    return keep_aspect_ratio(op.keep_aspect_ratio_policy, sizes, result);
  }
  if (const Tensor* scales = in.constant(Resize::kScales)) {
    std::ranges::transform(sizes, to_vector<float>(*scales), result.begin(), scale_dim);
  }
  return result;
}

bool crops(const Resize& op) {
  return op.coordinate_transformation_mode == CoordinateMode::TfCropAndResize;
}

}  // namespace

Types Resize::infer(const Operands& in) const {
  in.require_element(kRoi, kNumbers);
  in.require_element(kScales, kFloats);
  require(mode == Interpolation::Nearest || in.element(0) != ElementType::Bool,
          "booleans cannot be interpolated");
  Type type = in.like(0);
  if (!type.shape && axes.empty()) {
    const std::optional<std::size_t> source = sizing_input(in);
    const Dim rank = source ? length_of(in, *source) : Dim();
    if (rank.is_number() && rank.number() <= kMaxTrackedElements) type.shape = Dims(rank.number());
  }
  if (!type.shape) return {type};

  Dims& dims = *type.shape;
  const std::vector<std::int64_t> named = named_axes(*this, std::ssize(dims));
  require(!named.empty(), "a scalar cannot be resized");
  require(!crops(*this) || !differ(length_of(in, kRoi), 2 * std::ssize(named)),
          "the region of interest must have {} elements", 2 * named.size());
  const Dims sizes = output_sizes(*this, in, permute(dims, named));
  for (std::size_t i = 0; i < named.size(); ++i) {
    require(!(dims[named[i]] == 0 && differ(sizes[i], 0)),
            "the empty axis {} cannot be resized to {}", named[i], sizes[i]);
    dims[named[i]] = sizes[i];
  }
  return {type};
}

std::optional<Operator> Resize::permuted(const Permutation& permutation) const {
  Resize moved = *this;
  moved.axes = permute(inverse(permutation), named_axes(*this, std::ssize(permutation)));
  return moved;
}

std::optional<std::vector<ResizedAxis>> Resize::resized_axes(const Operands& in) const {
  const std::optional<Extents> input = in.type(0).extents();
  const std::optional<Extents> output = infer(in).front().extents();
  if (!input || !output || (crops(*this) && in.constant(kRoi) == nullptr)) return std::nullopt;
  const std::vector<std::int64_t> named = named_axes(*this, in.rank(0));
  const std::vector<double> roi =
      crops(*this) ? to_vector<double>(*in.constant(kRoi)) : std::vector<double>();
  const bool by_scales = sizing_input(in) == kScales;

  std::vector<ResizedAxis> result;
  for (std::size_t i = 0; i < named.size(); ++i) {
    ResizedAxis axis{named[i], (*input)[named[i]], (*output)[named[i]]};
    axis.scaled = axis.scaled_size = static_cast<double>(axis.output_size);
    axis.unscaled = static_cast<double>(axis.input_size);
    if (by_scales) {
      const float scale = to_vector<float>(*in.constant(kScales))[i];
      axis.scaled = scale;
      axis.unscaled = 1;
      axis.scale_is_rounded = !is_exact(scale);
      axis.scaled_size = scaled_size(axis.input_size, scale);
    } else if (keep_aspect_ratio_policy != AspectRatioPolicy::Stretch) {
      const Extents sizes = permute(*input, named);
      const Extents wanted = *in.integers(kSizes);
      const std::size_t lead = leading_size(keep_aspect_ratio_policy, sizes, wanted);
      axis.scaled = static_cast<double>(wanted[lead]);
      axis.unscaled = static_cast<double>(sizes[lead]);
      axis.scaled_size = axis.input_size * axis.scaled / axis.unscaled;
    }
    if (!roi.empty()) {
      axis.roi_start = roi[i];
      axis.roi_end = roi[named.size() + i];
    }
    result.push_back(axis);
  }
  std::ranges::sort(result, {}, &ResizedAxis::axis);
  return result;
}

}  // namespace ingot

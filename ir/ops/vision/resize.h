// Resize, which samples a tensor on a finer or coarser grid.
#pragma once

#include "ir/operator.h"
#include "ir/ops/vision/interpolation.h"

namespace ingot {

/// How an output position maps to a coordinate of the input.
enum class CoordinateMode {
  HalfPixel,
  HalfPixelSymmetric,
  PytorchHalfPixel,
  AlignCorners,
  Asymmetric,
  TfCropAndResize,
  TfHalfPixelForNn,  ///< Of opset 11 alone.
};

constexpr auto names_of(CoordinateMode /*mode*/) {
  return std::to_array<std::string_view>({"half_pixel", "half_pixel_symmetric",
                                          "pytorch_half_pixel", "align_corners", "asymmetric",
                                          "tf_crop_and_resize", "tf_half_pixel_for_nn"});
}

enum class NearestMode { RoundPreferFloor, RoundPreferCeil, Floor, Ceil };

constexpr auto names_of(NearestMode /*mode*/) {
  return std::to_array<std::string_view>(
      {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
}

enum class AspectRatioPolicy { Stretch, NotLarger, NotSmaller };

constexpr auto names_of(AspectRatioPolicy /*policy*/) {
  return std::to_array<std::string_view>({"stretch", "not_larger", "not_smaller"});
}

/// What the inputs of a Resize ask of one axis.
struct ResizedAxis {
  std::int64_t axis = 0;
  std::int64_t input_size = 0;
  std::int64_t output_size = 0;
  /// The scale is `scaled / unscaled`. Dividing last keeps whole coordinates whole.
  double scaled = 1;
  double unscaled = 1;
  /// The scale is a float that stands for another number, such as 0.6.
  bool scale_is_rounded = false;
  /// The output's size before it is rounded.
  double scaled_size = 0;
  double roi_start = 0;
  double roi_end = 1;
};

/// Takes the data, a region of interest, scales and sizes. An empty one counts as omitted.
struct Resize {
  static constexpr std::string_view kName = "Resize";
  static constexpr Signature kSignature{.inputs = {1, 4},
                                        .types = kNumbers | kBooleans,
                                        .traits = Trait::WidensHalf | Trait::AnyRank};
  static constexpr std::size_t kRoi = 1;
  static constexpr std::size_t kScales = 2;
  static constexpr std::size_t kSizes = 3;

  Interpolation mode = Interpolation::Nearest;
  CoordinateMode coordinate_transformation_mode = CoordinateMode::HalfPixel;
  NearestMode nearest_mode = NearestMode::RoundPreferFloor;
  AspectRatioPolicy keep_aspect_ratio_policy = AspectRatioPolicy::Stretch;
  std::vector<std::int64_t> axes;  ///< What inputs 1 to 3 refer to; all axes if empty.
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_coeff_a = kDefaultCubicCoefficient;
  float extrapolation_value = 0;

  static void fields(auto& self, auto& visit) {
    visit("mode", self.mode);
    visit("coordinate_transformation_mode", self.coordinate_transformation_mode);
    visit("nearest_mode", self.nearest_mode);
    visit("keep_aspect_ratio_policy", self.keep_aspect_ratio_policy);
    visit("axes", self.axes);
    visit("antialias", self.antialias);
    visit("exclude_outside", self.exclude_outside);
    visit("cubic_coeff_a", self.cubic_coeff_a);
    visit("extrapolation_value", self.extrapolation_value);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Operator> permuted(const Permutation& permutation) const;

  /// The axes that the node names, in ascending order, if the operands settle all about them.
  std::optional<std::vector<ResizedAxis>> resized_axes(const Operands& in) const;
};

}  // namespace ingot

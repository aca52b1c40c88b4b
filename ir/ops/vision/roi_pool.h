// The operators that pool regions of interest of an image [N, C, H, W] to one size.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class RoiPooling { Average, Max };

constexpr auto names_of(RoiPooling /*mode*/) {
  return std::to_array<std::string_view>({"avg", "max"});
}

enum class RoiCoordinates { HalfPixel, OutputHalfPixel };

constexpr auto names_of(RoiCoordinates /*mode*/) {
  return std::to_array<std::string_view>({"half_pixel", "output_half_pixel"});
}

/// A pixel along one axis, and its share in a bin.
struct RoiTap {
  std::int64_t index;
  float weight;
};

/// The taps of each bin along one axis.
using RoiTaps = std::vector<std::vector<RoiTap>>;

/// Raises Invalid unless a region's batch index names one of the images.
std::int64_t named_image(const Tensor& images, double index);

/// Pools bilinear samples. Takes the image, rows of (x1, y1, x2, y2), and each row's batch index.
struct RoiAlign {
  static constexpr std::string_view kName = "RoiAlign";
  static constexpr Signature kSignature{
      .inputs = {3, 3}, .types = kFloats, .traits = Trait::WidensHalf};

  RoiPooling mode = RoiPooling::Average;
  RoiCoordinates coordinate_transformation_mode = RoiCoordinates::HalfPixel;
  std::int64_t output_height = 1;
  std::int64_t output_width = 1;
  std::int64_t sampling_ratio = 0;  ///< Samples along each side of a bin; 0 is one per pixel.
  float spatial_scale = 1;

  static void fields(auto& self, auto& visit) {
    visit("mode", self.mode);
    visit("coordinate_transformation_mode", self.coordinate_transformation_mode);
    visit("output_height", self.output_height);
    visit("output_width", self.output_width);
    visit("sampling_ratio", self.sampling_ratio);
    visit("spatial_scale", self.spatial_scale);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  /// For a region's two ends along an axis of `size` pixels. In a bin's average, a pixel weighs the
  /// product of its shares along both axes.
  RoiTaps average_taps(float from, float to, std::int64_t bins, std::int64_t size) const;
};

/// Pools whole pixels. Takes the image and rows of (batch index, x1, y1, x2, y2).
struct MaxRoiPool {
  static constexpr std::string_view kName = "MaxRoiPool";
  static constexpr Signature kSignature{
      .inputs = {2, 2}, .types = kFloats, .traits = Trait::WidensHalf};

  std::vector<std::int64_t> pooled_shape;
  float spatial_scale = 1;

  static void fields(auto& self, auto& visit) {
    visit.required("pooled_shape", self.pooled_shape);
    visit("spatial_scale", self.spatial_scale);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

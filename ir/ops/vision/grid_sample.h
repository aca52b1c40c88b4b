// GridSample, which reads an image at given coordinates.
#pragma once

#include "ir/operator.h"
#include "ir/ops/vision/interpolation.h"

namespace ingot {

enum class GridPadding { Zeros, Border, Reflection };

constexpr auto names_of(GridPadding /*padding*/) {
  return std::to_array<std::string_view>({"zeros", "border", "reflection"});
}

/// Takes data [N, C, D1, ..., Dr] and a grid [N, E1, ..., Er, r]. The grid's coordinates run from
/// -1 to 1 across the data, and list the last axis first.
struct GridSample {
  static constexpr std::string_view kName = "GridSample";
  static constexpr Signature kSignature{
      .inputs = {2, 2}, .types = kNumbers | kBooleans, .traits = Trait::WidensHalf};

  Interpolation mode = Interpolation::Linear;
  GridPadding padding_mode = GridPadding::Zeros;
  bool align_corners = false;

  static void fields(auto& self, auto& visit) {
    visit("mode", self.mode);
    visit("padding_mode", self.padding_mode);
    visit("align_corners", self.align_corners);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

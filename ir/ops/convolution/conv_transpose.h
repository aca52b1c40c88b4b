// The operators that spread each element over a window, and add up what overlaps.
#pragma once

#include "ir/ops/convolution/window.h"

namespace ingot {

/// Spreads [batch, channels, ...] with weights [channels, maps / group, ...], and adds a bias.
struct ConvTranspose {
  static constexpr std::string_view kName = "ConvTranspose";
  static constexpr Signature kSignature{
      .inputs = {2, 3}, .types = kFloats, .traits = Trait::WidensHalf};

  Window window;  ///< Its padding is cut from the output.
  std::int64_t group = 1;
  Extents output_padding;
  Extents output_shape;  ///< The spatial sizes. If given, the padding follows from them.

  static void fields(auto& self, auto& visit) {
    Window::fields(self.window, visit);
    visit("group", self.group);
    visit("output_padding", self.output_padding);
    visit("output_shape", self.output_shape);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;

  /// Checks the two shapes against each other and the attributes.
  Dims output_dims(const Dims& data, const Dims& weights) const;

  /// The convolution of which this is the transpose, so its `input` is this operator's output.
  /// `pads_end` is negative where the output goes on beyond the last window.
  Geometry geometry(const Extents& data, const Extents& weights) const;
};

/// Takes blocks [batch, channels * block size, positions], the image's sizes and the block's.
struct Col2Im {
  static constexpr std::string_view kName = "Col2Im";
  static constexpr Signature kSignature{.inputs = {3, 3}, .types = kNumbers};

  Window window;

  static void fields(auto& self, auto& visit) {
    visit("strides", self.window.strides);
    visit("dilations", self.window.dilations);
    visit("pads", self.window.pads);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

// DeformConv, a convolution whose taps move by offsets that vary from window to window.
#pragma once

#include "ir/ops/convolution/conv.h"

namespace ingot {

/// Takes the data, the weights, offsets [batch, offset_group * taps * axes, output sizes...], a
/// bias, and a mask [batch, offset_group * taps, output sizes...] that scales each tap.
struct DeformConv {
  static constexpr std::string_view kName = "DeformConv";
  static constexpr Signature kSignature{
      .inputs = {3, 5}, .types = kFloats, .traits = Trait::WidensHalf};

  Conv conv;
  std::int64_t offset_group = 1;

  static void fields(auto& self, auto& visit) {
    visit("kernel_shape", self.conv.window.kernel_shape);
    visit("strides", self.conv.window.strides);
    visit("dilations", self.conv.window.dilations);
    visit("pads", self.conv.window.pads);
    visit("group", self.conv.group);
    visit("offset_group", self.offset_group);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const { return conv.multiply_adds(in); }
};

}  // namespace ingot

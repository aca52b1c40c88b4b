// MaxUnpool, which puts the maxima of a MaxPool back in their places, with zeros around them.
#pragma once

#include "ir/ops/convolution/window.h"

namespace ingot {

/// Takes the maxima, their indices into the whole flattened output, and the output's shape.
struct MaxUnpool {
  static constexpr std::string_view kName = "MaxUnpool";
  static constexpr Signature kSignature{
      .inputs = {2, 3},
      .types = kFloats,
      .limits = "with an output_shape other than the default, each index must lie in its window"};

  Window window;

  static void fields(auto& self, auto& visit) {
    visit.required("kernel_shape", self.window.kernel_shape);
    visit("strides", self.window.strides);
    visit("pads", self.window.pads);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

#pragma once

#include "ir/ops/convolution/window.h"

namespace ingot {

/// Convolves [batch, channels, ...] with weights [maps, channels / group, ...], and adds a bias.
struct Conv {
  static constexpr std::string_view kName = "Conv";
  static constexpr Signature kSignature{
      .inputs = {2, 3}, .types = kFloats, .traits = Trait::WidensHalf};

  Window window;
  std::int64_t group = 1;

  static void fields(auto& self, auto& visit) {
    Window::fields(self.window, visit);
    visit("group", self.group);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;

  /// The rest serves every operator that convolves.

  /// Checks the two shapes against each other and the attributes.
  Dims output_dims(const Dims& data, const Dims& weights) const;
  Dim multiply_adds(const Dims& data, const Dims& weights) const;
  Geometry geometry(const Extents& data, const Extents& weights) const {
    return window.resolve(spatial(data), spatial(weights));
  }

  /// Whether weights of this shape filter each channel by itself.
  bool is_depthwise(const Extents& weights) const {
    return group > 1 && weights[0] == group && weights[1] == 1;
  }

  /// The sums, without bias, in f64: exact for integers. The tensors may have any type.
  Tensor sums(const Tensor& data, const Tensor& weights) const;
};

}  // namespace ingot

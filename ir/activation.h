// The one-input functions that can be fused into the node that produces their input.
#pragma once

#include <array>
#include <string_view>

namespace ingot {

struct Activation {
  enum class Kind {
    Relu,
    Clip,       ///< min(max(x, alpha), beta); either bound may be infinite.
    LeakyRelu,  ///< alpha * x below zero.
    Elu,        ///< alpha * (exp(x) - 1) below zero.
    Sigmoid,
    Tanh,
    HardSigmoid,  ///< Clip(alpha * x + beta) to [0, 1].
    HardSwish,    ///< x * HardSigmoid(x), with alpha and beta as there.
    Swish,        ///< x * Sigmoid(alpha * x).
    Gelu,
    GeluTanh,
    Mish,
    Linear,  ///< alpha * x + beta.
  };

  Kind kind = Kind::Relu;
  float alpha = 0;
  float beta = 0;

  /// The reference meaning. It carries NaN.
  double operator()(double x) const;

  bool operator==(const Activation&) const = default;
};

constexpr auto names_of(Activation::Kind /*kind*/) {
  return std::to_array<std::string_view>({"Relu", "Clip", "LeakyRelu", "Elu", "Sigmoid", "Tanh",
                                          "HardSigmoid", "HardSwish", "Swish", "Gelu", "GeluTanh",
                                          "Mish", "Linear"});
}

}  // namespace ingot

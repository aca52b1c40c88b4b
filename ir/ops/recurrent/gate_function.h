// The activation functions of recurrent layers.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ingot {

struct GateFunction {
  enum class Kind {
    Sigmoid,
    Tanh,
    Relu,
    Affine,
    LeakyRelu,
    ThresholdedRelu,
    ScaledTanh,
    HardSigmoid,
    Elu,
    Softsign,
    Softplus,
  };

  Kind kind = Kind::Sigmoid;
  float alpha = 0;
  float beta = 0;

  /// It carries NaN.
  double operator()(double x) const;

  bool operator==(const GateFunction&) const = default;
};

/// The functions with these names, in any case. Each that has an alpha or a beta takes the next one
/// from the list, or its default if none is left. Raises Invalid for an unknown name.
std::vector<GateFunction> read_gate_functions(std::span<const std::string> names,
                                              std::span<const float> alphas,
                                              std::span<const float> betas);

}  // namespace ingot

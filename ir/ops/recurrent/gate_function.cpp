#include "ir/ops/recurrent/gate_function.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error.h"

namespace ingot {
namespace {

using Kind = GateFunction::Kind;

/// A parameter that the function does not have has no default.
struct Definition {
  std::string_view name;
  Kind kind;
  std::optional<float> alpha;
  std::optional<float> beta;
};

constexpr auto kDefinitions = std::to_array<Definition>({
    {"Sigmoid", Kind::Sigmoid},
    {"Tanh", Kind::Tanh},
    {"Relu", Kind::Relu},
    {"Affine", Kind::Affine, 1.0F, 0.0F},
    {"LeakyRelu", Kind::LeakyRelu, 0.01F},
    {"ThresholdedRelu", Kind::ThresholdedRelu, 1.0F},
    {"ScaledTanh", Kind::ScaledTanh, 1.0F, 1.0F},
    {"HardSigmoid", Kind::HardSigmoid, 0.2F, 0.5F},
    {"Elu", Kind::Elu, 1.0F},
    {"Softsign", Kind::Softsign},
    {"Softplus", Kind::Softplus},
});

const Definition& find_definition(std::string_view name) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  for (const Definition& definition : kDefinitions) {
    if (std::ranges::equal(name, definition.name, {}, lower, lower)) return definition;
  }
  invalid("{} is not one of ONNX's activations for recurrent layers", quote(name));
}

float take_parameter(std::optional<float> fallback, std::span<const float>& remaining) {
  if (!fallback || remaining.empty()) return fallback.value_or(0);
  const float parameter = remaining.front();
  remaining = remaining.subspan(1);
  return parameter;
}

}  // namespace

double GateFunction::operator()(double x) const {
  switch (kind) {
    case Kind::Sigmoid:
      return 1 / (1 + std::exp(-x));
    case Kind::Tanh:
      return std::tanh(x);
    case Kind::Relu:
      return x < 0 ? 0 : x;
    case Kind::Affine:
      return (alpha * x) + beta;
    case Kind::LeakyRelu:
      return x < 0 ? alpha * x : x;
    case Kind::ThresholdedRelu:
      return x < alpha ? 0 : x;
    case Kind::ScaledTanh:
      return alpha * std::tanh(beta * x);
    case Kind::HardSigmoid:
      return std::clamp((alpha * x) + beta, 0.0, 1.0);
    case Kind::Elu:
      return x < 0 ? alpha * std::expm1(x) : x;
    case Kind::Softsign:
      return x / (1 + std::abs(x));
    case Kind::Softplus:
      return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
  }
  internal_fault("unknown gate function");
}

std::vector<GateFunction> read_gate_functions(std::span<const std::string> names,
                                              std::span<const float> alphas,
                                              std::span<const float> betas) {
  std::vector<GateFunction> functions;
  for (const std::string& name : names) {
    const Definition& definition = find_definition(name);
    functions.push_back({definition.kind, take_parameter(definition.alpha, alphas),
                         take_parameter(definition.beta, betas)});
  }
  return functions;
}

}  // namespace ingot

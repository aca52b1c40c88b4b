#include "ir/activation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ingot {
namespace {

/// With `x` first, `std::min` and `std::max` pass a NaN on.
double clip(double x, double low, double high) { return std::min(std::max(x, low), high); }

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace

double Activation::operator()(double x) const {
  constexpr double kGeluCubic = 0.044715;
  switch (kind) {
    case Kind::Relu:
      return std::max(x, 0.0);
    case Kind::Clip:
      return clip(x, alpha, beta);
    case Kind::LeakyRelu:
      return x < 0 ? alpha * x : x;
    case Kind::Elu:
      return x < 0 ? alpha * std::expm1(x) : x;
    case Kind::Sigmoid:
      return sigmoid(x);
    case Kind::Tanh:
      return std::tanh(x);
    case Kind::HardSigmoid:
      return clip((alpha * x) + beta, 0, 1);
    case Kind::HardSwish:
      return x * clip((alpha * x) + beta, 0, 1);
    case Kind::Swish:
      return x * sigmoid(alpha * x);
    case Kind::Gelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Kind::GeluTanh:
      return x * sigmoid(2 * std::sqrt(2 / std::numbers::pi) * (x + (kGeluCubic * x * x * x)));
    case Kind::Mish:
      return x * std::tanh(std::log1p(std::exp(x)));
    case Kind::Linear:
      break;
  }
  return (alpha * x) + beta;
}

}  // namespace ingot

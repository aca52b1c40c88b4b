#include "runtime/simd/gate_table.h"

#include <cmath>

namespace ingot {
namespace {

constexpr float kGeluReach = 5.6F;

using Tail = double (*)(double);
using Polynomial = std::array<double, kSiluDegree + 1>;

/// Meets the function at the interval's Chebyshev points, which is close to the best fit.
Polynomial interpolated(Tail tail, int degree, double low, double high) {
  Polynomial points{};
  for (int i = 0; i <= degree; ++i) {
    const double angle = std::numbers::pi * (i + 0.5) / (degree + 1);
    points[i] = std::lerp(low, high, (1 + std::cos(angle)) / 2);
  }
  Polynomial sum{};
  for (int i = 0; i <= degree; ++i) {
    Polynomial term{tail(points[i])};
    for (int other = 0; other <= degree; ++other) {
      for (int power = degree; other != i && power >= 0; --power) {
        term[power] = ((power > 0 ? term[power - 1] : 0) - (term[power] * points[other])) /
                      (points[i] - points[other]);
      }
    }
    std::ranges::transform(sum, term, sum.begin(), std::plus());
  }
  return sum;
}

GateTable table_for(Tail tail, int degree, float reach) {
  GateTable table{reach};
  const double width = double{reach} / (GateTable::kPieces - 1);
  for (int piece = 0; piece + 1 < GateTable::kPieces; ++piece) {
    const Polynomial fit =
        interpolated(tail, degree, std::max(piece - 0.5, 0.0) * width, (piece + 0.5) * width);
    for (int power = 0; power <= degree; ++power)
      table.coefficients[power][piece] = static_cast<float>(fit[power]);
  }
  return table;
}

double sigmoid_tail(double s) { return 1 / (1 + std::exp(s)); }

}  // namespace

const GateTable& silu_table() {
  constexpr float kReach = 19;
  static const GateTable table = table_for(sigmoid_tail, kSiluDegree, kReach);
  return table;
}

const GateTable& gelu_table() {
  static const GateTable table = table_for(
      [](double s) { return std::erfc(s / std::numbers::sqrt2) / 2; }, kGeluDegree, kGeluReach);
  return table;
}

const GateTable& gelu_tanh_table() {
  static const GateTable table =
      table_for([](double s) { return sigmoid_tail(s * (kGeluLinear + (kGeluCubic * s * s))); },
                kGeluDegree, kGeluReach);
  return table;
}

}  // namespace ingot

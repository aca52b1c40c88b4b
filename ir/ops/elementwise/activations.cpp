#include "ir/ops/elementwise/activations.h"

#include <cmath>

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"

namespace ingot {
namespace {

/// x + offset, with an integer's result rounded towards zero and no digit of x lost.
template <class T>
T shifted(T x, double offset) {
  if constexpr (std::is_floating_point_v<T>) {
    return x + offset;
  } else {
    require(std::abs(offset) < 0x1p63, "the bias {} is out of range for integers", offset);
    const double whole = std::trunc(offset);
    const T sum = arithmetic::kAdd(x, static_cast<T>(static_cast<std::int64_t>(whole)));
    if (offset < whole && sum > T{0}) return sum - 1;
    return offset > whole && sum < T{0} ? sum + 1 : sum;
  }
}

}  // namespace

void evaluate_activation(const Activation& function, Inputs in, Outputs out) {
  if (kFloats.contains(in[0].type())) {
    map_elements<double>(in[0], out[0], function);
    return;
  }
  // Only Relu takes integers.
  dispatch_wide_integers(in[0].type(), [&]<class T>() {
    map_elements<T>(in[0], out[0], [](T x) { return std::max(x, T{0}); });
  });
}

Types Clip::infer(const Operands& in) const {
  in.require_same_element();
  for (std::size_t bound = 1; bound < in.size(); ++bound) {
    if (!in.has(bound) || !in.ranked(bound)) continue;
    require(!differ(product(in.dims(bound)), 1), "a bound must be one number, but input {} is {}",
            bound, in.type(bound));
  }
  return {in.like(0)};
}

void Clip::evaluate(Inputs in, Outputs out) const {
  dispatch_wide(in[0].type(), [&]<class T>() {
    const auto bound = [&](std::size_t i) {
      return in.has(i) ? std::optional(to_scalar<T>(in[i])) : std::nullopt;
    };
    map_elements<T>(in[0], out[0], [low = bound(1), high = bound(2)](T x) {
      const T raised = std::max(x, low.value_or(x));
      return std::min(raised, high.value_or(raised));
    });
  });
}

std::optional<Activation> Clip::activation(const Operands& in) const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::optional<double> low = in.has(1) ? in.scalar(1) : -kInfinity;
  const std::optional<double> high = in.has(2) ? in.scalar(2) : kInfinity;
  if (!low || !high || std::isnan(*low) || std::isnan(*high)) return std::nullopt;
  // Libraries refuse bounds that cross.
  return if_f32({Activation::Kind::Clip, static_cast<float>(std::min(*low, *high)),
                 static_cast<float>(*high)},
                in);
}

void Selu::evaluate(Inputs in, Outputs out) const {
  map_elements<double>(in[0], out[0],
                       [&](double x) { return gamma * (x < 0 ? alpha * std::expm1(x) : x); });
}

void Celu::evaluate(Inputs in, Outputs out) const {
  map_elements<double>(in[0], out[0],
                       [&](double x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; });
}

void Softplus::evaluate(Inputs in, Outputs out) const {
  map_elements<double>(in[0], out[0], [](double x) {
    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
  });
}

void Softsign::evaluate(Inputs in, Outputs out) const {
  map_elements<double>(in[0], out[0], [](double x) { return x / (1 + std::abs(x)); });
}

void ThresholdedRelu::evaluate(Inputs in, Outputs out) const {
  map_elements<double>(in[0], out[0], [&](double x) { return x > alpha ? x : 0; });
}

void Shrink::evaluate(Inputs in, Outputs out) const {
  dispatch_wide(in[0].type(), [&]<class T>() {
    map_elements<T>(in[0], out[0], [&](T x) {
      if (static_cast<double>(x) < -lambd) return shifted(x, bias);
      return static_cast<double>(x) > lambd ? shifted(x, -bias) : T{0};
    });
  });
}

}  // namespace ingot

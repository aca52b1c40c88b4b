// Activation functions. Those with an `activation` member can be fused into their producer.
#pragma once

#include "ir/ops/elementwise/unary.h"

namespace ingot {

void evaluate_activation(const Activation& function, Inputs in, Outputs out);

/// Only f32 nodes are fused.
inline std::optional<Activation> if_f32(const Activation& function, const Operands& in) {
  return in.element(0) == ElementType::F32 ? std::optional(function) : std::nullopt;
}

struct FloatFunction {
  static constexpr Signature kSignature = unary_signature(kFloats);

  Types infer(const Operands& in) const { return {in.like(0)}; }
};

/// For an operator whose `function` says all that it does.
template <class Self>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
struct Fusable : FloatFunction {
  void evaluate(Inputs in, Outputs out) const { evaluate_activation(own(), in, out); }
  std::optional<Activation> activation(const Operands& in) const { return if_f32(own(), in); }
  Activation own() const { return static_cast<const Self&>(*this).function(); }
};

/// The activations without attributes.
template <Activation::Kind Kind>
struct FixedActivation : Fusable<FixedActivation<Kind>> {
  static constexpr std::string_view kName = names_of(Kind)[static_cast<std::size_t>(Kind)];
  static constexpr Signature kSignature =
      unary_signature(Kind == Activation::Kind::Relu ? kNumbers : kFloats);

  Activation function() const {
    if (Kind == Activation::Kind::HardSwish) return {Kind, 1.0F / 6, 0.5F};
    return {Kind};
  }
};

using Relu = FixedActivation<Activation::Kind::Relu>;
using Sigmoid = FixedActivation<Activation::Kind::Sigmoid>;
using Tanh = FixedActivation<Activation::Kind::Tanh>;
using HardSwish = FixedActivation<Activation::Kind::HardSwish>;
using Mish = FixedActivation<Activation::Kind::Mish>;

/// Its inputs are the data, `min` and `max`. Where the bounds cross, every value becomes `max`.
struct Clip {
  static constexpr std::string_view kName = "Clip";
  static constexpr Signature kSignature{
      .inputs = {1, 3},
      .types = kNumbers,
      .traits = Trait::Elementwise | Trait::AnyRank | Trait::WidensHalf};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Activation> activation(const Operands& in) const;
};

struct LeakyRelu : Fusable<LeakyRelu> {
  static constexpr std::string_view kName = "LeakyRelu";

  float alpha = 0.01F;

  static void fields(auto& self, auto& visit) { visit("alpha", self.alpha); }
  Activation function() const { return {Activation::Kind::LeakyRelu, alpha}; }
};

struct Elu : Fusable<Elu> {
  static constexpr std::string_view kName = "Elu";

  float alpha = 1;

  static void fields(auto& self, auto& visit) { visit("alpha", self.alpha); }
  Activation function() const { return {Activation::Kind::Elu, alpha}; }
};

struct HardSigmoid : Fusable<HardSigmoid> {
  static constexpr std::string_view kName = "HardSigmoid";

  float alpha = 0.2F;
  float beta = 0.5F;

  static void fields(auto& self, auto& visit) {
    visit("alpha", self.alpha);
    visit("beta", self.beta);
  }
  Activation function() const { return {Activation::Kind::HardSigmoid, alpha, beta}; }
};

struct Swish : Fusable<Swish> {
  static constexpr std::string_view kName = "Swish";

  float alpha = 1;

  static void fields(auto& self, auto& visit) { visit("alpha", self.alpha); }
  Activation function() const { return {Activation::Kind::Swish, alpha}; }
};

enum class GeluApproximation { None, Tanh };

constexpr auto names_of(GeluApproximation /*approximation*/) {
  return std::to_array<std::string_view>({"none", "tanh"});
}

struct Gelu : Fusable<Gelu> {
  static constexpr std::string_view kName = "Gelu";

  GeluApproximation approximate = GeluApproximation::None;

  static void fields(auto& self, auto& visit) { visit("approximate", self.approximate); }
  Activation function() const {
    return {approximate == GeluApproximation::Tanh ? Activation::Kind::GeluTanh
                                                   : Activation::Kind::Gelu};
  }
};

/// gamma * Elu(x).
struct Selu : FloatFunction {
  static constexpr std::string_view kName = "Selu";

  float alpha = 1.67326319F;
  float gamma = 1.05070102F;

  static void fields(auto& self, auto& visit) {
    visit("alpha", self.alpha);
    visit("gamma", self.gamma);
  }
  void evaluate(Inputs in, Outputs out) const;
};

/// alpha * (exp(x / alpha) - 1) below zero.
struct Celu : FloatFunction {
  static constexpr std::string_view kName = "Celu";

  float alpha = 1;

  static void fields(auto& self, auto& visit) { visit("alpha", self.alpha); }
  void evaluate(Inputs in, Outputs out) const;
};

/// log(1 + exp(x)).
struct Softplus : FloatFunction {
  static constexpr std::string_view kName = "Softplus";

  void evaluate(Inputs in, Outputs out) const;
};

/// x / (1 + |x|).
struct Softsign : FloatFunction {
  static constexpr std::string_view kName = "Softsign";

  void evaluate(Inputs in, Outputs out) const;
};

/// Zero up to and including alpha, and x above.
struct ThresholdedRelu : FloatFunction {
  static constexpr std::string_view kName = "ThresholdedRelu";

  float alpha = 1;

  static void fields(auto& self, auto& visit) { visit("alpha", self.alpha); }
  void evaluate(Inputs in, Outputs out) const;
};

/// Zero within [-lambd, lambd]. Other values move towards zero by `bias`.
struct Shrink : FloatFunction {
  static constexpr std::string_view kName = "Shrink";
  static constexpr Signature kSignature = unary_signature(kNumbers);

  float bias = 0;
  float lambd = 0.5F;

  static void fields(auto& self, auto& visit) {
    visit("bias", self.bias);
    visit("lambd", self.lambd);
  }
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

// The operators that draw random numbers. With a seed, a node draws the same ones in every run.
#pragma once

#include "ir/operator.h"

namespace ingot {

inline constexpr std::string_view kSeedLimit =
    "with a seed, every run and every iteration of a loop draws the same numbers";

struct UniformDistribution {
  static constexpr std::string_view kName = "RandomUniform";
  static constexpr std::string_view kLikeName = "RandomUniformLike";

  float low = 0;
  float high = 1;

  static void fields(auto& self, auto& visit) {
    visit("low", self.low);
    visit("high", self.high);
  }
  void fill(std::optional<float> seed, Tensor& output) const;
};

struct NormalDistribution {
  static constexpr std::string_view kName = "RandomNormal";
  static constexpr std::string_view kLikeName = "RandomNormalLike";

  float mean = 0;
  float scale = 1;

  static void fields(auto& self, auto& visit) {
    visit("mean", self.mean);
    visit("scale", self.scale);
  }
  void fill(std::optional<float> seed, Tensor& output) const;
};

/// Raises Invalid unless `dtype` is one of the allowed.
Type drawn_type(ElementType dtype, TypeSet allowed, std::optional<Dims> shape);

template <class Distribution>
struct Random {
  static constexpr std::string_view kName = Distribution::kName;
  static constexpr Signature kSignature{
      .inputs = {0, 0}, .types = kFloats, .traits = Trait::Opaque, .limits = kSeedLimit};

  std::vector<std::int64_t> shape;
  Distribution distribution;
  ElementType dtype = ElementType::F32;
  std::optional<float> seed;

  static void fields(auto& self, auto& visit) {
    visit.required("shape", self.shape);
    Distribution::fields(self.distribution, visit);
    visit("dtype", self.dtype);
    visit("seed", self.seed);
  }
  Types infer(const Operands& /*in*/) const { return {drawn_type(dtype, kFloats, to_dims(shape))}; }
  void evaluate(Inputs /*in*/, Outputs out) const { distribution.fill(seed, out[0]); }
};

/// Takes the shape from its input, and by default the element type too.
template <class Distribution>
struct RandomLike {
  static constexpr std::string_view kName = Distribution::kLikeName;
  static constexpr Signature kSignature{.traits = Trait::Opaque | Trait::AnyRank,
                                        .limits = kSeedLimit};

  Distribution distribution;
  std::optional<ElementType> dtype;
  std::optional<float> seed;

  static void fields(auto& self, auto& visit) {
    Distribution::fields(self.distribution, visit);
    visit("dtype", self.dtype);
    visit("seed", self.seed);
  }
  Types infer(const Operands& in) const {
    return {drawn_type(dtype.value_or(in.element(0)), kFloats, in.type(0).shape)};
  }
  void evaluate(Inputs /*in*/, Outputs out) const { distribution.fill(seed, out[0]); }
};

using RandomUniform = Random<UniformDistribution>;
using RandomNormal = Random<NormalDistribution>;
using RandomUniformLike = RandomLike<UniformDistribution>;
using RandomNormalLike = RandomLike<NormalDistribution>;

/// One with the probability that the input gives, and otherwise zero.
struct Bernoulli {
  static constexpr std::string_view kName = "Bernoulli";
  static constexpr Signature kSignature{
      .types = kFloats, .traits = Trait::Opaque | Trait::AnyRank, .limits = kSeedLimit};

  std::optional<ElementType> dtype;
  std::optional<float> seed;

  static void fields(auto& self, auto& visit) {
    visit("dtype", self.dtype);
    visit("seed", self.seed);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Draws class indices from each row of unnormalized log-probabilities.
struct Multinomial {
  static constexpr std::string_view kName = "Multinomial";
  static constexpr Signature kSignature{
      .types = kFloats, .traits = Trait::Opaque | Trait::AnyRank, .limits = kSeedLimit};

  std::int64_t sample_size = 1;
  ElementType dtype = ElementType::I32;
  std::optional<float> seed;

  static void fields(auto& self, auto& visit) {
    visit("sample_size", self.sample_size);
    visit("dtype", self.dtype);
    visit("seed", self.seed);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot

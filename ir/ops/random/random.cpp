#include "ir/ops/random/random.h"

#include <bit>
#include <cmath>
#include <random>

#include "ir/convert.h"

namespace ingot {
namespace {

std::mt19937_64 make_generator(std::optional<float> seed) {
  return std::mt19937_64(seed ? std::bit_cast<std::uint32_t>(*seed) : std::random_device()());
}

int significant_bits(ElementType type) {
  if (type == ElementType::BF16) return 8;
  if (type == ElementType::F16) return 11;
  return type == ElementType::F32 ? 24 : 53;
}

/// Uniform in [0, 1), and exact in the type, so that it never rounds up to 1.
double draw_fraction(std::mt19937_64& generator, ElementType type = ElementType::F64) {
  const int bits = significant_bits(type);
  return std::ldexp(static_cast<double>(generator() >> (64 - bits)), -bits);
}

void fill_with(Tensor& output, const std::function<double()>& draw) {
  Tensor doubles = Tensor::uninitialized(ElementType::F64, output.shape());
  std::ranges::generate(doubles.mutable_values<double>(), draw);
  convert_into(doubles, output);
}

}  // namespace

Type drawn_type(ElementType dtype, TypeSet allowed, std::optional<Dims> shape) {
  require(allowed.contains(dtype), "it cannot yield {}, only {}", dtype, allowed);
  return {dtype, std::move(shape)};
}

void UniformDistribution::fill(std::optional<float> seed, Tensor& output) const {
  std::mt19937_64 generator = make_generator(seed);
  fill_with(output, [&] { return std::lerp(low, high, draw_fraction(generator, output.type())); });
}

void NormalDistribution::fill(std::optional<float> seed, Tensor& output) const {
  std::mt19937_64 generator = make_generator(seed);
  std::normal_distribution<double> standard;
  fill_with(output, [&] { return mean + (scale * standard(generator)); });
}

Types Bernoulli::infer(const Operands& in) const {
  return {drawn_type(dtype.value_or(in.element(0)), kNumbers | kBooleans, in.type(0).shape)};
}

void Bernoulli::evaluate(Inputs in, Outputs out) const {
  std::mt19937_64 generator = make_generator(seed);
  std::vector<double> values = to_vector<double>(in[0]);
  for (double& value : values) {
    require(value >= 0 && value <= 1, "a probability must be in [0, 1], but is {}", value);
    value = draw_fraction(generator) < value ? 1 : 0;
  }
  convert_into(Tensor::of(out[0].shape(), values), out[0]);
}

Types Multinomial::infer(const Operands& in) const {
  in.require_rank(0, 2);
  const Dim batch = in.ranked(0) ? in.dims(0).front() : Dim();
  return {drawn_type(dtype, {ElementType::I32, ElementType::I64}, Dims{batch, sample_size})};
}

void Multinomial::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  require(in[0].size() > 0, "there are no classes to draw from");
  std::mt19937_64 generator = make_generator(seed);
  std::vector<std::int64_t> drawn;
  for (std::int64_t row = 0; row < in[0].shape()[0]; ++row) {
    std::vector<double> weights = to_vector<double>(in[0].rows(row, 1));
    const double largest = std::ranges::max(weights);
    for (double& weight : weights) {
      weight = std::exp(weight - largest);
      require(!std::isnan(weight), "row {} gives no probabilities", row);
    }
    std::discrete_distribution<std::int64_t> classes(weights.begin(), weights.end());
    for (std::int64_t i = 0; i < sample_size; ++i) drawn.push_back(classes(generator));
  }
  convert_into(Tensor::of(out[0].shape(), drawn), out[0]);
}

}  // namespace ingot

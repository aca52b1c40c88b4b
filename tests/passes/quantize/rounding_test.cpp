#include "passes/quantize/weights/rounding.h"

#include <cmath>

#include "ir/partial_sums.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

std::vector<double> errors_of(const WeightMatrix& weights, const RoundedRows& rounded,
                              std::int64_t row) {
  const std::int64_t blocks = rounded.scales.shape()[1];
  std::vector<double> errors;
  for (std::int64_t step = 0; step < weights.length(); ++step) {
    const float scale =
        rounded.scales.values<float>()[(row * blocks) + (blocks > 1 ? step / 32 : 0)];
    errors.push_back(
        (scale * rounded.codes.values<std::int8_t>()[(row * weights.length()) + step]) -
        weights.row(row)[step]);
  }
  return errors;
}

/// Inputs with variance 1, of which any two have this correlation.
InputMoments correlated(std::int64_t length, float correlation) {
  std::vector<float> covariance(length * length, correlation);
  for (std::int64_t i = 0; i < length; ++i) covariance[(i * length) + i] = 1;
  return {std::vector<double>(length),
          std::vector<double>(length, 1),
          {{0, identity_permutation(length)}},
          {Tensor::of({length, length}, covariance)},
          1'000'000};
}

/// e' H e for those inputs, summed over the rows.
double output_error(const WeightMatrix& weights, const RoundedRows& rounded, double correlation) {
  double power = 0;
  for (std::int64_t row = 0; row < weights.rows(); ++row) {
    double sum = 0;
    for (const double error : errors_of(weights, rounded, row)) {
      sum += error;
      power += (1 - correlation) * error * error;
    }
    power += correlation * sum * sum;
  }
  return power;
}

TEST(Rounding, EveryRunKeepsItsBound) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::int64_t length = 1 + (seed * 7 % 90);
    const int pairs = 1 << (seed % 4);
    // Weights of mostly one sign are the hardest.
    const WeightMatrix weights{random_tensor({5, length}, seed, seed % 3 == 0 ? -0.1 : -1, 1),
                               length};
    const InputMoments moments = seed % 5 < 2 ? InputMoments() : correlated(length, 0.9F);
    const Tensor codes = Rounder(weights, moments, true).round({{.pairs = pairs}}).codes;
    for (std::int64_t row = 0; row < 5; ++row) {
      std::map<std::tuple<std::int64_t, bool, bool>, int> sums;
      for (std::int64_t step = 0; step < length; ++step) {
        const int code = codes.values<std::int8_t>()[(row * length) + step];
        const int sum = sums[{step / (4 * pairs), step % 4 < 2, code < 0}] += std::abs(code);
        ASSERT_LE(sum, 128) << seed;
      }
    }
    EXPECT_GE(safe_pairs_in_run(codes, WeightLayout::matrix(codes.shape(), 0)), pairs);
  }
}

TEST(Rounding, AnOddDepthBoundsEveryTwoNeighbours) {
  const WeightMatrix weights{floats({1, 6}, {-1, 1, 1, -1, -1, 1}), 3};
  const Rounder rounder(weights, {}, true);
  const RoundedRows rounded = rounder.round({{.pairs = 1, .bounds_neighbours = true}});
  EXPECT_EQ(rounded.codes, Tensor::of<std::int8_t>({1, 6}, {-64, 64, 64, -64, -64, 64}));
  EXPECT_EQ(rounder.round({{.pairs = 1}}).codes.values<std::int8_t>()[1], 127);
}

TEST(Rounding, FeedbackCancelsTheErrorThatInputsShare) {
  // Nine tenths of the plain error is along the one strong direction, where feedback can undo it.
  const WeightMatrix weights{random_tensor({64, 100}, 1), 100};
  const double plain = output_error(weights, Rounder(weights, {}, true).round({}), 0.9);
  const Rounder rounder(weights, correlated(100, 0.9F), true);
  const double fed_back = output_error(weights, rounder.round({}), 0.9);
  EXPECT_LT(fed_back, 0.2 * plain);
  const RoundedRows nothing{Tensor::zeros(ElementType::I8, {64, 100}),
                            Tensor::zeros(ElementType::F32, {64, 1})};
  EXPECT_NEAR(rounder.expected_decibels({}),
              10 * std::log10(output_error(weights, nothing, 0.9) / fed_back), 2);
}

TEST(Rounding, UniformWeightsHaveTheTextbookNoise) {
  // Rounding noise is step^2 / 12, and the weights' power is 1 / 3.
  const WeightMatrix weights{random_tensor({32, 512}, 2), 512};
  const Rounder rounder(weights, {}, true);
  EXPECT_NEAR(rounder.expected_decibels({}), 20 * std::log10(2 * 127), 0.3);
  // Sixteen even steps over the range, and a little more from a scale that suits each block.
  EXPECT_NEAR(rounder.expected_decibels({{.largest = 7, .has_spare_code = true}, 32}),
              20 * std::log10(16) + 0.5, 0.5);
}

TEST(Rounding, ZeroTinyAndHugeRowsGetUsableScales) {
  const WeightMatrix weights{floats({3, 2}, {0, 0, 1e-12F, -2e-12F, 9e29F, 3e29F}), 2};
  const RoundedRows rounded = Rounder(weights, {}, true).round({{.pairs = 2}});
  EXPECT_GT(rounded.scales.values<float>()[0], 0);
  EXPECT_EQ(errors_of(weights, rounded, 0), (std::vector<double>{0, 0}));
  EXPECT_NEAR(errors_of(weights, rounded, 1)[0], 0, 1e-14);
  EXPECT_NEAR(errors_of(weights, rounded, 2)[1], 0, 1e28);
}

}  // namespace
}  // namespace ingot::test

#include <cmath>
#include <random>

#include "passes/quantize/statistics/ranges.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

TensorStatistics statistics_of(const std::vector<float>& values) {
  return *TensorStatistics::of(Tensor::vector(values), -1);
}

/// The quantiles of an exponential distribution with mean 1.
std::vector<float> exponential(int count) {
  std::vector<float> values;
  for (int i = 0; i < count; ++i) values.push_back(-std::log((i + 0.5F) / count));
  return values;
}

TEST(Statistics, ChannelsFollowTheirAxis) {
  const Tensor tensor = floats({1, 2, 2}, {1, 3, -2, 6});
  const TensorStatistics planes = *TensorStatistics::of(tensor, 1);
  EXPECT_EQ(planes.range, (Interval{-2, 6}));
  EXPECT_EQ(planes.channels[1].range, (Interval{-2, 6}));
  EXPECT_EQ(planes.channels[0].mean, 2);
  EXPECT_EQ(planes.channels[1].variance(), 16);
  const TensorStatistics rows = *TensorStatistics::of(tensor, -1);
  EXPECT_EQ(rows.channels[1].range, (Interval{3, 6}));
  EXPECT_EQ(rows.channels[0].mean, -0.5);
}

TEST(Statistics, MasksSetNoRange) {
  for (const float mask : {-INFINITY, -3.4e38F, NAN}) {
    const TensorStatistics seen = statistics_of({-1, mask, 2});
    EXPECT_EQ(seen.range, (Interval{-1, 2}));
    EXPECT_TRUE(seen.channels.empty());
    EXPECT_FALSE(TensorStatistics::of(floats({1}, {mask}), -1));
  }
}

TEST(Statistics, MergingPartsGivesTheWhole) {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<float> values(60);
    for (float& value : values) {
      value = std::normal_distribution<float>()(random) * std::pow(10.0F, int(random() % 12) - 8);
    }
    const Tensor whole = Tensor::of({20, 3}, values);
    const TensorStatistics expected = *TensorStatistics::of(whole, -1);
    TensorStatistics merged = *TensorStatistics::of(whole.rows(5, 15), -1);
    merged.merge(*TensorStatistics::of(whole.rows(0, 5), -1));
    EXPECT_EQ(merged.range, expected.range);
    EXPECT_EQ(merged.histogram.positive, expected.histogram.positive);
    EXPECT_EQ(merged.histogram.negative, expected.histogram.negative);
    EXPECT_EQ(merged.histogram.zeros, expected.histogram.zeros);
    EXPECT_NEAR(merged.channels[2].mean_square / expected.channels[2].mean_square, 1, 1e-5);
  }
}

TEST(Statistics, AFixedRangeWinsEitherWay) {
  const TensorStatistics fixed{.range = {0, 1}, .is_fixed = true};
  for (const bool fixed_first : {true, false}) {
    TensorStatistics merged = fixed_first ? fixed : statistics_of({-5, 5});
    merged.merge(fixed_first ? statistics_of({-5, 5}) : fixed);
    EXPECT_EQ(choose_range(merged, {}), (Interval{0, 1}));
  }
}

TEST(Ranges, PercentileIsTheQuantile) {
  const TensorStatistics seen = statistics_of(exponential(100'000));
  EXPECT_NEAR(choose_range(seen, {RangeMethod::Percentile, 99}).high, std::log(100), 0.02);
  EXPECT_NEAR(choose_range(seen, {RangeMethod::Percentile, 99.9}).high, std::log(1000), 0.02);
  EXPECT_EQ(choose_range(seen, {RangeMethod::Percentile, 100}), seen.range);
}

TEST(Ranges, APercentileNeverErasesASparseTensor) {
  std::vector<float> values(1000);
  values[0] = 3;
  EXPECT_EQ(choose_range(statistics_of(values), {RangeMethod::Percentile, 99}).high, 3);
}

TEST(Ranges, SquaredErrorBalancesRoundingAndClipping) {
  // For a bound b, the error is b^2 / (12 * 255^2) + 8 * 2 * exp(-b), which is least at 13.1. Four
  // million values stand in for the distribution, so the tail ends at 15.9.
  const TensorStatistics seen = statistics_of(exponential(4'000'000));
  EXPECT_NEAR(choose_range(seen, {RangeMethod::SquaredError}).high, 13.1, 0.7);
}

TEST(Ranges, EntropyCutsAnOutlierAndKeepsAFlatDistribution) {
  std::vector<float> values = exponential(100'000);
  values[0] = 40;
  const float bound = choose_range(statistics_of(values), {RangeMethod::Entropy}).high;
  EXPECT_GT(bound, 8);
  EXPECT_LT(bound, 20);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
  EXPECT_GT(choose_range(statistics_of(values), {RangeMethod::Entropy}).high, 95'000);
}

TEST(Ranges, ZeroIsAlwaysAStep) {
  EXPECT_EQ(quantization_for({-51, 204}, false), (Quantization{1, 51}));
  EXPECT_EQ(quantization_for({100, 255}, false), (Quantization{1, 0}));
  EXPECT_EQ(quantization_for({-510, -3}, false), (Quantization{2, 255}));
  EXPECT_EQ(quantization_for({-1, 254}, true), (Quantization{2, 128}));
  EXPECT_EQ(quantization_for({0, 255}, true), (Quantization{1, 0}));
}

}  // namespace
}  // namespace ingot::test

// The choices that follow from measurements, here from made-up ones.
#include <gtest/gtest.h>

#include <cmath>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/identity.h"
#include "pipeline/quantize/fallback.h"
#include "pipeline/quantize/tune.h"

namespace ingot::test {
namespace {

using Indices = std::vector<std::size_t>;

struct MadeUpLayer {
  double work;
  double decibels_alone;
};

Indices fallen_back(const std::vector<MadeUpLayer>& layers, bool carries_state = false) {
  QuantizationPlan plan;
  std::vector<LayerHarm> harms;
  double noise = 0;
  for (const auto& [work, decibels] : layers) {
    harms.push_back({plan.layers.size(), {std::pow(10, -decibels / 10)}, work});
    plan.layers.push_back({.arithmetic = Arithmetic::Static, .work_share = work});
    noise += harms.back().noise[0];
  }
  const Scores scores{{{{.fidelity = {.sqnr_db = -10 * std::log10(noise)}}}}};
  return layers_to_fall_back(plan, scores, harms, fallback_policy(plan, carries_state));
}

TEST(Fallback, TakesACheapLayerThatDoesMuchHarmAndStopsAtThirtyDecibels) {
  EXPECT_EQ(fallen_back({{0.95, 35}, {0.02, 27}, {0.03, 36}}), Indices{1});
}

TEST(Fallback, LeavesAGoodModelAndEvenlySpreadNoiseAlone) {
  EXPECT_EQ(fallen_back({{0.99, 40}, {0.01, 32}}), Indices{});
  EXPECT_EQ(fallen_back(std::vector<MadeUpLayer>(20, {0.05, 30})), Indices{});
}

TEST(Fallback, KeepsNineTenthsInInt8) {
  EXPECT_EQ(fallen_back({{0.88, 28}, {0.06, 27}, {0.06, 27.5}}), Indices{1});
}

TEST(Fallback, TakesALargeLayerThatRuinsTheOutputButNeverTheLast) {
  EXPECT_EQ(fallen_back({{0.5, 15}, {0.5, 5}}), Indices{1});
}

TEST(Fallback, TakesBackACheapLayerThatALargeOneMadeNeedless) {
  EXPECT_EQ(fallen_back({{0.5, 50}, {0.499, 20}, {0.001, 36}}), Indices{1});
}

TEST(Fallback, AsksMoreOfAStream) {
  EXPECT_EQ(fallen_back({{0.5, 32}, {0.5, 45}}), Indices{});
  EXPECT_EQ(fallen_back({{0.5, 32}, {0.5, 45}}, true), Indices{0});
}

class Tuning : public testing::Test {
 protected:
  /// A region of a conversion and the layers a and b, and one of a conversion and c. In float, each
  /// layer takes 10.
  std::vector<Indices> slower(const std::vector<double>& times) {
    Graph int8;
    Graph floats;
    QuantizationPlan plan;
    Value* real = int8.add_input("x", {ElementType::F32, Dims{4}});
    Value* plain = floats.add_input("x", {ElementType::F32, Dims{4}});
    Value* codes = nullptr;
    for (const std::string name : {"a", "b", "c"}) {
      if (name != "b")
        codes = int8.add(QuantizeLinear{}, {real, int8.add_constant(Tensor::scalar(1.0F))});
      codes = int8.add_node({Identity{}, {codes}, 1, {name}}).output();
      floats.add_node({Relu{}, {plain}, 1, {name}});
      plan.layers.push_back({.name = name, .arithmetic = Arithmetic::Static});
    }
    std::vector<TimedNode> int8_times;
    std::vector<TimedNode> float_times;
    for (const Node& node : int8.nodes()) int8_times.push_back({&node, times[int8_times.size()]});
    for (const Node& node : floats.nodes()) float_times.push_back({&node, 10});
    return slower_parts(plan, int8_times, float_times);
  }
};

TEST_F(Tuning, ARegionPaysForItsConversions) {
  EXPECT_EQ(slower({3, 8, 8, 1, 8}), std::vector<Indices>{});
  EXPECT_EQ(slower({3, 8, 8, 3, 8}), std::vector<Indices>{{2}});
  EXPECT_EQ(slower({5, 8, 8, 1, 8}), (std::vector<Indices>{{0, 1}}));
}

TEST_F(Tuning, ASlowLayerInAFastRegionIsTriedByItself) {
  EXPECT_EQ(slower({1, 2, 12, 1, 8}), std::vector<Indices>{{1}});
}

}  // namespace
}  // namespace ingot::test

// The choices that follow from measurements, here from made-up ones.
#include <gtest/gtest.h>

#include <cmath>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/identity.h"
#include "pipeline/quantize/ladder.h"
#include "pipeline/quantize/tune.h"

namespace ingot::test {
namespace {

using Indices = std::vector<std::size_t>;

struct MadeUpLayer {
  double work;
  double decibels_alone;
  bool suits_int16 = true;
};

class Ladder : public testing::Test {
 protected:
  std::vector<Climb> ladder(const std::vector<MadeUpLayer>& layers) {
    std::vector<LayerHarm> harms;
    for (const auto& [work, decibels, suits_int16] : layers) {
      harms.push_back({plan.layers.size(), {std::pow(10, -decibels / 10)}});
      plan.layers.push_back(
          {.arithmetic = Arithmetic::Static, .work_share = work, .suits_int16 = suits_int16});
    }
    return ladder_for(plan, harms, {1});
  }

  std::vector<Arithmetic> after(std::span<const Climb> steps) const {
    std::vector<Arithmetic> rungs;
    for (const LayerPlan& layer : climbed(plan, steps, "why").layers)
      rungs.push_back(layer.arithmetic);
    return rungs;
  }

  QuantizationPlan plan;
};

using enum Arithmetic;

TEST_F(Ladder, ACheapLayerGoesBeforeALargeOneThatHarmsALittleMore) {
  const std::vector<Climb> steps = ladder({{0.95, 26}, {0.02, 27}, {0.03, 50}});
  EXPECT_EQ(after(std::span(steps).first(1)), (std::vector{Static, Int16, Static}));
  EXPECT_EQ(after(std::span(steps).first(3)), (std::vector{Int16, Int16, Int16}));
  EXPECT_EQ(after(steps), (std::vector{Float, Float, Float}));
}

TEST_F(Ladder, ALayerThatInt16DoesNotMendGoesOnBeforeAHarmlessOneMoves) {
  const std::vector<Climb> steps = ladder({{0.5, 10}, {0.5, 80}});
  EXPECT_EQ(after(std::span(steps).first(2)), (std::vector{Float, Static}));
}

TEST_F(Ladder, ALayerWithoutInt16GoesStraightToFloat) {
  EXPECT_EQ(after(std::span<const Climb>(ladder({{0.5, 10, false}, {0.5, 40}})).first(1)),
            (std::vector{Float, Static}));
}

TEST_F(Ladder, NoisesAddUp) {
  const std::vector<Climb> steps = ladder({{0.5, 20, false}, {0.5, 30, false}});
  EXPECT_NEAR(predicted_excess({11}, {}, std::span(steps).first(1))[0], 1, 1e-9);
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

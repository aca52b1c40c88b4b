// What runs between the layers of channels-last pictures.
#include <cmath>

#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/group_statistics.h"
#include "tests/runtime/dice.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

TEST(SweepKernels, ScaleAndShiftEachChannel) {
  using enum EpilogueStep::Kind;
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const Extents shape{dice.between(1, 3), dice.between(4, 40), dice.between(4, 9),
                        dice.between(16, 90)};
    FusedElementwise op;
    if (dice.flip()) op.input = dice.quantization();
    std::vector inputs{dice.data(shape, op.input.has_value())};
    const auto append = [&](EpilogueStep::Kind kind) {
      op.epilogue.steps.push_back({kind});
      inputs.push_back(
          dice.real(dice.flip() ? Extents{shape[3]} : Extents{shape[0], 1, 1, shape[3]}));
    };
    if (dice.flip()) append(Add);
    if (dice.flip()) append(Multiply);
    if (op.epilogue.steps.empty() || dice.flip()) append(Add);
    const std::array kinds{Activation::Kind::Relu, Activation::Kind::Swish, Activation::Kind::Gelu};
    if (dice.flip()) op.epilogue.steps.push_back({.activation = {kinds.at(seed % 3), 1}});
    if (dice.flip()) op.epilogue.output = dice.quantization();
    EXPECT_TRUE(kernel_matches_reference(
        {.op = op, .inputs = inputs, .fed_inputs = inputs.size(), .code_steps = 1}, "row_sweep"))
        << seed;
  }
}

TEST(SweepKernels, GatesAreAccurateAtEveryMagnitude) {
  constexpr std::int64_t kSide = 256;
  std::vector<float> values(kSide * kSide);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::sinh((static_cast<float>(i) / kSide / kSide - 0.5F) * 12);
  using enum Activation::Kind;
  for (const Activation::Kind kind : {Swish, Gelu, GeluTanh}) {
    const FusedElementwise op{.epilogue = {{{EpilogueStep::Kind::Add}, {.activation = {kind, 1}}}}};
    const std::vector inputs{floats({kSide, kSide}, values),
                             Tensor::zeros(ElementType::F32, {kSide})};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, {3e-7, 1e-6}}, "row_sweep"));
  }
}

TEST(SweepKernels, GroupStatisticsStayPreciseFarFromZero) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    const FusedGroupStatistics op{.groups = dice.between(1, 4), .channels_last = true};
    const Extents shape{dice.between(1, 2), dice.between(2, 70), dice.between(2, 40),
                        op.groups * dice.between(1, 12)};
    const double middle = dice.flip() ? 0 : 100;
    const std::vector inputs{dice.real(shape, middle - 1, middle + 1), dice.real({shape[3]})};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 2}, "group_statistics")) << seed;
  }
}

}  // namespace
}  // namespace ingot::test

// The int8 layers with 16-bit partial sums and by Winograd: exact up to their bounds, and not
// chosen beyond them.
#include <set>

#include "ir/ops/fused/layers.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/shape/concat.h"
#include "ir/partial_sums.h"
#include "runtime/cpu/machine.h"
#include "runtime/kernels/convolution/winograd_int8/choice.h"
#include "runtime/product/exact/packed_weights.h"
#include "tests/runtime/dice.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

using enum ElementType;
using Kind = EpilogueStep::Kind;

constexpr Tolerance kExact{.relative = 0, .absolute = 0};
constexpr std::string_view kWinograd = "vector:winograd_int8";

std::string own_kernel(int pairs) {
  if (machine().has_vnni()) return "vector:vnni_int8";
  return pairs == 0 ? "vector:widening_int8" : formatted("vector:partial_sums_int8:{}", pairs);
}

/// With VNNI a layer goes to oneDNN.
std::string layer_kernel(int pairs) { return !machine().has_vnni() ? own_kernel(pairs) : ""; }

bool uses_winograd() { return machine().dot_products != DotProducts::Amx; }

Tensor filled(const Extents& shape, ElementType type, double value) {
  return random_tensor(shape, 0, value, value, type);
}

/// Weights that keep the bound for runs of 8, 4, 2 or 1 pairs, or for none.
Tensor random_weights(Dice& dice, const Extents& shape) {
  const double limit = std::min(127, 8 << dice.between(0, 4));
  return dice.whole(shape, I8, -limit, limit);
}

/// A layer whose output is its sums.
KernelCase bare_sums(const Operator& op, const Tensor& data, const Tensor& weights,
                     std::int64_t channels) {
  return {op, {data, weights, Tensor(), filled({channels}, F32, 1)}, 1, 1, kExact};
}

TEST(PartialSums, AreExactAtTheBoundAndShortenOnePastIt) {
  // The depth ends in a run that is not whole, and the channels in a panel that is not.
  constexpr std::int64_t kDepth = 76;
  constexpr std::int64_t kChannels = 37;
  const Tensor data = filled({7, kDepth}, U8, 255);
  for (const int pairs : {1, 2, 4, 8}) {
    for (const int sign : {1, -1}) {
      for (const int excess : {0, 1}) {
        const int share = kMaxRunSum / (2 * pairs);
        Tensor weights = filled({kDepth, kChannels}, I8, sign * share);

        std::int8_t& heavier = weights.mutable_values<std::int8_t>()[(35 * kChannels) - 1];
        heavier = static_cast<std::int8_t>(heavier + (sign * excess));
        const int expected = excess == 0 ? pairs : pairs / 2;

        const KernelCase layer = bare_sums(FusedMatMul{{Quantization{}}}, data, weights, kChannels);
        EXPECT_EQ(evaluate(layer.op, layer.inputs).values<float>().back(),
                  255 * sign * ((kDepth * share) + excess));
        EXPECT_TRUE(kernel_matches_reference(layer, layer_kernel(expected)));
        // Weights of rank 3 take Ingot's own loops on every CPU.
        const Tensor zero = Tensor::scalar<std::uint8_t>(0);
        EXPECT_TRUE(kernel_matches_reference(
            {MatMulInteger{}, {data, weights.reshaped({1, kDepth, kChannels}), zero}, 1, 1, kExact},
            own_kernel(expected)));
      }
    }
  }
}

TEST(PartialSums, PackingProvesWhatTheQuantizerPromises) {
  if (machine().has_vnni()) GTEST_SKIP() << "VNNI needs no bound";
  Dice dice(1);
  std::set<int> seen;
  for (int trial = 0; trial < 300; ++trial) {
    const Extents shape{dice.between(1, 40), dice.between(1, 24), dice.between(1, 3)};
    const auto limit = static_cast<double>(dice.between(8, 90));
    const Tensor weights = dice.whole(shape, I8, -limit, limit);
    const WeightLayout layout = WeightLayout::channels_first(shape);
    const std::array<std::int32_t, 1> zero_point{};
    const integer::PackedWeights packed({Codes::of(weights), layout, zero_point}, true);
    EXPECT_EQ(packed.pairs_in_run(), safe_pairs_in_run(weights, layout));
    seen.insert(packed.pairs_in_run());
  }
  EXPECT_EQ(seen, (std::set{0, 1, 2, 4, 8}));
}

TEST(PartialSums, MultiplyMatrices) {
  Dice dice(1);
  for (int trial = 0; trial < 60; ++trial) {
    const std::int64_t rows = trial % 6 == 0 ? dice.between(70, 200) : dice.between(1, 13);
    const auto [depth, channels] = std::pair(dice.between(1, 100), dice.between(1, 150));
    const FusedMatMul op{{Quantization{1, dice.between(0, 255)}}, dice.flip()};
    const Extents shape =
        op.transposed_weights ? Extents{channels, depth} : Extents{depth, channels};
    const Tensor weights = random_weights(dice, shape);
    EXPECT_TRUE(kernel_matches_reference(
        bare_sums(op, dice.data({rows, depth}, true), weights, channels),
        layer_kernel(safe_pairs_in_run(weights, WeightLayout::matrix(shape, op.channel_axis())))));
  }
}

TEST(PartialSums, Convolve) {
  Dice dice(1);
  for (int trial = 0; trial < 80; ++trial) {
    FusedConv op{{Quantization{1, dice.between(0, 255)}}, {}, true};
    op.conv.group = trial % 4 == 0 ? dice.between(2, 3) : 1;
    const std::int64_t depth = trial % 3 == 0 ? 3 : dice.between(1, 26);
    Extents data{dice.between(1, 2), depth * op.conv.group};
    Extents shape{op.conv.group * dice.between(2, 70), depth};
    const std::int64_t rank = dice.between(1, 2);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      shape.push_back(dice.between(1, rank == 1 ? 7 : 4));
      op.conv.window.strides.push_back(dice.between(1, 3));
      op.conv.window.dilations.push_back(dice.between(1, 2));
      data.push_back(((shape.back() - 1) * op.conv.window.dilations.back()) + dice.between(1, 12));
      op.conv.window.pads.insert(op.conv.window.pads.end(),
                                 {dice.between(0, 3), dice.between(0, 3)});
    }
    const Tensor weights = random_weights(dice, shape);
    const Tensor input = dice.data(data, true);
    EXPECT_TRUE(
        kernel_matches_reference(bare_sums(op, as_stored(input, true), weights, shape[0]), ""));
    // ConvInteger takes Ingot's own loops on every CPU, however narrow it is.
    const Tensor zero_point = filled({}, U8, static_cast<double>(op.input->zero_point));
    EXPECT_TRUE(kernel_matches_reference(
        {ConvInteger{op.conv}, {input, weights, zero_point}, 1, 1, kExact},
        own_kernel(safe_pairs_in_run(weights, WeightLayout::channels_first(shape)))));
  }
}

TEST(PartialSums, TakeWideConvolutions) {
  const FusedConv op{{Quantization{1, 3}}, {{.strides = {2, 2}, .pads = {1, 1, 1, 1}}}, true};
  EXPECT_TRUE(kernel_matches_reference(
      bare_sums(op, filled({1, 9, 9, 16}, U8, 255), filled({40, 16, 3, 3}, I8, 16), 40),
      layer_kernel(4)));
}

TEST(IntegerLayer, WritesOverItsResidualAndIntoAConcat) {
  Dice dice(1);
  const Tensor input = dice.data({1, 13, 14, 64}, true);
  for (const std::int64_t side : {1, 3}) {
    Graph graph;
    Value* x = graph.add_input("x", Type::of(input));
    // Whole numbers and powers of two keep every step exact.
    const auto convolve = [&](Value* residual) {
      FusedConv op{{Quantization{1, 128}, {.output = Quantization{256, 128}}},
                   {{.pads = Extents(4, side / 2)}},
                   true};
      std::vector<Value*> inputs{x,
                                 graph.add_constant(dice.whole({80, 64, side, side}, I8, -16, 16)),
                                 nullptr, graph.add_constant(filled({80}, F32, 1))};
      if (residual != nullptr) {
        op.epilogue.steps.push_back({Kind::Add, {}, op.epilogue.output});
        inputs.insert(inputs.end(), {nullptr, residual});
      }
      return graph.add(op, inputs);
    };
    Value* third = convolve(convolve(convolve(nullptr)));
    graph.add_output("y", graph.add(Concat{.axis = 3}, {third, x, convolve(nullptr)}));
    const auto program = std::make_shared<const Program>(Model{std::move(graph)});
    const auto run = [&](KernelChoice choice) {
      return Session(program, {.threads = 2, .kernels = choice}).run({{"x", input}}).at(0);
    };
    EXPECT_TRUE(is_close(run(KernelChoice::Fastest), run(KernelChoice::ReferenceOnly), kExact));
  }
}

TEST(IntegerLayer, SumsAWindowOfPaddingToZero) {
  const FusedConv op{{Quantization{1, 153}}, {{.strides = {3, 3}, .pads = {3, 2, 1, 0}}, 3}, true};
  const KernelCase test =
      bare_sums(op, filled({1, 5, 1, 9}, U8, 7), filled({54, 3, 4, 1}, I8, 5), 54);
  EXPECT_EQ(evaluate(op, test.inputs), filled({1, 2, 1, 54}, F32, 0));
  EXPECT_TRUE(kernel_matches_reference(test, "vector"));
}

TEST(IntegerLayer, DoesEveryOrderOfTheUsualSteps) {
  Dice dice(1);
  for (int trial = 0; trial < 120; ++trial) {
    const auto [rows, channels] = std::pair(dice.between(1, 45), dice.between(1, 140));
    FusedMatMul op{{Quantization{0.02F, dice.between(0, 255)}}};
    // The weights' zero points keep it from oneDNN.
    std::vector inputs{dice.data({2, rows, 6}, true), random_weights(dice, {6, channels}),
                       dice.flip() ? dice.real({channels}) : Tensor(),
                       dice.real({channels}, 0.001, 0.003), filled({channels}, I8, 1)};
    for (std::int64_t count = dice.between(0, 5); count > 0; --count) {
      EpilogueStep& step = op.epilogue.steps.emplace_back();
      const std::int64_t choice = dice.between(0, 7);
      if (choice < 3) {
        using enum Activation::Kind;
        step.activation = {std::array{Relu, Clip, Gelu}[choice], -0.3F, 0.8F};
        continue;
      }
      step.kind = choice == 3 || (choice == 4 && dice.flip()) ? Kind::Multiply : Kind::Add;
      const std::array<Extents, 4> shapes{
          {{2, rows, 1}, {channels}, {2, rows, channels}, {rows, 1}}};
      if (choice < 7) {
        inputs.push_back(dice.real(shapes.at(choice - 3), -1, 1));
      } else {
        step.operand = Quantization{0.01F, dice.between(0, 255)};
        inputs.push_back(dice.data(shapes[2], true));
      }
    }
    if (dice.flip()) op.epilogue.output = Quantization{0.01F, dice.between(0, 255)};
    const Tolerance tolerance = op.epilogue.output ? kOneStep : Tolerance{1e-4, 1e-5};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, tolerance}, "vector:widening_int8"));
  }
}

TEST(IntegerLayer, RoundsTiesToEvenAndSaturates) {
  const FusedMatMul op{{Quantization{1, 0}, {.output = Quantization{2, 101}}}};
  const std::vector inputs{filled({1, 1}, U8, 1),
                           Tensor::of<std::int8_t>({1, 6}, {2, 4, 0, -2, 2, 0}), Tensor(),
                           floats({6}, {1, 1, 1, 1, 1e30F, 1e30F}), filled({6}, I8, 1)};
  EXPECT_EQ(evaluate(op, inputs), Tensor::of<std::uint8_t>({1, 6}, {101, 103, 101, 99, 255, 0}));
  EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, kExact}, "vector:widening_int8"));
}

TEST(IntegerWinograd, GivesTheSumsOfTheDirectConvolution) {
  if (!uses_winograd()) GTEST_SKIP() << "the direct product is faster on this CPU";
  Dice dice(1);
  for (int trial = 0; trial < 3; ++trial) {
    FusedConv op{{Quantization{1, dice.between(0, 255)}}, {}, true};
    for (int side = 0; side < 4; ++side) op.conv.window.pads.push_back(dice.between(0, 2));
    const std::int64_t depth = 2 * dice.between(64, 72);
    const std::int64_t maps = dice.between(64, 90);
    const Tensor data = dice.data({2, dice.between(21, 24), dice.between(21, 26), depth}, true);
    EXPECT_TRUE(kernel_matches_reference(
        bare_sums(op, data, dice.whole({maps, depth, 3, 3}, I8, -128, 127), maps), kWinograd));
  }
}

TEST(IntegerWinograd, MakesPointsInEachRunForFewSquares) {
  if (machine().has_vnni()) GTEST_SKIP() << "VNNI is faster";
  Dice dice(1);
  for (const std::int64_t height : {7, 8, 11}) {
    const FusedConv op{{Quantization{1, dice.between(0, 255)}}, {{.pads = {1, 1, 1, 1}}}, true};
    const auto [depth, maps] = std::pair(2 * dice.between(50, 70), dice.between(80, 100));
    const integer::WinogradSizes sizes{height * 7, ceil_divide(height, 4) * 2, depth, maps};
    EXPECT_EQ(choose_winograd(sizes, [] { return 0; }), integer::WinogradWeights::Form::Taps);
    const Tensor weights = dice.whole({maps, depth, 3, 3}, I8, -128, 127);
    EXPECT_TRUE(kernel_matches_reference(
        bare_sums(op, dice.data({1, height, 7, depth}, true), weights, maps), kWinograd));
  }
}

TEST(IntegerWinograd, TakesNarrowLayersWithoutVnni) {
  if (machine().has_vnni()) GTEST_SKIP() << "VNNI is faster";
  Dice dice(1);
  for (int trial = 0; trial < 12; ++trial) {
    FusedConv op{
        {Quantization{0.02F, dice.between(0, 255)}}, {{.pads = dice.several(4, 0, 3)}}, true};
    const auto [depth, maps] = std::pair(2 * dice.between(16, 24), dice.between(20, 70));
    const Extents data{dice.between(1, 3), dice.between(12, 20), dice.between(12, 20), depth};
    std::vector inputs = dice.layer_inputs(data, {maps, depth, 3, 3}, maps, true);
    op.epilogue = dice.epilogue(evaluate(op, inputs).shape(), true, inputs);
    EXPECT_TRUE(kernel_matches_reference(
        {op, inputs, 1, 1, op.epilogue.output ? kOneStep : kSummed}, kWinograd));
  }
}

TEST(IntegerWinograd, HoldsTheLargestPoints) {
  if (!uses_winograd()) GTEST_SKIP() << "the direct product is faster on this CPU";
  // Stripes of every phase in both axes, two pixels wide, meet each sign pattern of the transform.
  constexpr std::int64_t kSide = 26;
  constexpr std::int64_t kDepth = 128;
  Tensor data = Tensor::uninitialized(U8, {1, kSide, kSide, kDepth});
  for (std::int64_t i = 0; i < data.size(); ++i) {
    const std::int64_t y = (i / kDepth / kSide) + (i % 4);
    const std::int64_t x = (i / kDepth % kSide) + (i / 4 % 4);
    data.mutable_values<std::uint8_t>()[i] = ((y / 2) + (x / 2)) % 2 == 0 ? 255 : 0;
  }
  // With more of the channels in use, the sums might not fit.
  Tensor weights = Tensor::zeros(I8, {64, kDepth, 3, 3});
  for (std::int64_t i = 0; i < weights.size(); ++i) {
    if (i / 9 % kDepth < kDepth / 2) weights.mutable_values<std::int8_t>()[i] = INT8_MIN;
  }
  for (const std::int64_t zero_point : {0, 255}) {
    const FusedConv op{{Quantization{1, zero_point}}, {}, true};
    EXPECT_TRUE(kernel_matches_reference(bare_sums(op, data, weights, 64), kWinograd));
  }
}

TEST(IntegerWinograd, IsExactAtItsLimitAndNotChosenPastIt) {
  if (!uses_winograd()) GTEST_SKIP() << "the direct product is faster on this CPU";
  constexpr std::int64_t kLargestTotal = (integer::kWinogradSumLimit - 1) / 255;
  constexpr std::int64_t kDepth = 128;
  constexpr std::int64_t kMaps = 64;
  const FusedConv op{{Quantization{}}, {}, true};
  for (const int sign : {1, -1}) {
    for (const int excess : {0, 1}) {
      Tensor weights = Tensor::zeros(I8, {kMaps, kDepth, 3, 3});
      std::int64_t left = kLargestTotal + excess;
      for (std::int8_t& weight : weights.mutable_values<std::int8_t>().last(kDepth * 9)) {
        weight = static_cast<std::int8_t>(sign * std::min<std::int64_t>(left, 127));
        left -= std::abs(weight);
      }
      const KernelCase test = bare_sums(op, filled({1, 26, 26, kDepth}, U8, 255), weights, kMaps);
      EXPECT_TRUE(kernel_matches_reference(test, excess == 0 ? kWinograd : layer_kernel(0)));
    }
  }
}

}  // namespace
}  // namespace ingot::test

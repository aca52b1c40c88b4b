// Ingot's own kernels for channels-last images, on seeded random shapes.
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "runtime/cpu/machine.h"
#include "tests/runtime/dice.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

/// Half of these are short enough to be done in registers.
Epilogue layer_epilogue(Dice& dice, const Extents& shape, std::vector<Tensor>& inputs) {
  using Kind = Activation::Kind;
  Epilogue epilogue;
  const auto add_operand = [&](EpilogueStep::Kind kind) {
    EpilogueStep& step = epilogue.steps.emplace_back(EpilogueStep{kind});
    if (dice.flip()) step.operand = dice.quantization();
    const std::vector<Extents> shapes{shape, shape, {shape.back()}, {}};
    inputs.push_back(dice.data(shapes[dice.between(0, 3)], step.operand.has_value()));
  };
  if (dice.flip()) add_operand(EpilogueStep::Kind::Add);
  const std::vector<Activation> activations{
      {Kind::Relu}, {Kind::Clip, -0.5F, 1.5F}, {Kind::HardSwish, 0.2F, 0.5F}, {Kind::Swish, 1}};
  if (dice.between(0, 4) > 0)
    epilogue.steps.push_back({.activation = activations[dice.between(0, 3)]});
  if (dice.between(0, 3) == 0) {
    add_operand(dice.flip() ? EpilogueStep::Kind::Add : EpilogueStep::Kind::Multiply);
  } else if (dice.between(0, 3) == 0) {
    epilogue.steps.push_back({EpilogueStep::Kind::Multiply});
    inputs.push_back(dice.data({shape.back()}, false));
  }
  if (dice.flip()) epilogue.output = dice.quantization();
  return epilogue;
}

/// The shapes are channels-first. In int8 the weights use their whole range.
KernelCase convolution_case(Dice& dice, const Conv& conv, const Extents& data,
                            const Extents& weights, bool quantized) {
  FusedConv op{{}, conv, true};
  std::vector<Tensor> inputs =
      dice.layer_inputs(as_stored(data, true), weights, weights[0], quantized);
  if (quantized) {
    op.input = dice.quantization();
    inputs[FusedConv::kWeights] = dice.whole(weights, ElementType::I8, -128, 127);
  }
  const Extents result = *to_extents(conv.output_dims(to_dims(data), to_dims(weights)));
  op.epilogue = layer_epilogue(dice, as_stored(result, true), inputs);
  return {op, inputs, 1, 1, op.epilogue.output ? kOneStep : Tolerance{1e-4, 3e-4}};
}

void check_direct(unsigned seed, bool quantized) {
  Dice dice(seed);
  const std::int64_t rank = dice.between(0, 3) == 0 ? 1 : 2;
  const bool is_pointwise = dice.between(0, 2) == 0;
  Conv conv{{.strides = dice.several(rank, 1, 2),
             .dilations = dice.several(rank, 1, 2),
             .pads = dice.several(2 * rank, 0, is_pointwise || dice.flip() ? 0 : 3)}};
  const Extents data =
      with_spatial(dice.between(1, 2), dice.between(1, 7), dice.several(rank, 5, 14));
  const Extents weights = with_spatial(dice.between(1, dice.flip() ? 24 : 100), data[1],
                                       dice.several(rank, 1, is_pointwise ? 1 : 3));
  // Winograd's method might take it otherwise.
  if (spatial(weights) == Extents{3, 3}) conv.window.strides[dice.between(0, 1)] = 2;
  const bool may_crop =
      element_count(conv.window.dilations) > 1 && std::ranges::max(conv.window.pads) > 0;
  EXPECT_TRUE(kernel_matches_reference(convolution_case(dice, conv, data, weights, quantized),
                                       may_crop ? "vector" : "vector:direct"));
}

/// Sums that are interrupted, several blocks of rows, several padded copies, and threads that share
/// out the weights.
void check_large_direct(bool quantized) {
  Dice dice(3);
  const Conv padded{{.strides = {2, 2}, .pads = {1, 1, 1, 1}}};
  for (const auto& [conv, data, weights] :
       {std::tuple(Conv{}, Extents{2, 1100, 1, 7}, Extents{128, 1100, 1, 1}),
        std::tuple(Conv{}, Extents{1, 1030, 9, 9}, Extents{17, 1030, 1, 1}),
        std::tuple(padded, Extents{1, 130, 5, 5}, Extents{70, 130, 3, 3}),
        std::tuple(padded, Extents{1, 5, 130, 130}, Extents{3, 5, 3, 3})}) {
    EXPECT_TRUE(kernel_matches_reference(convolution_case(dice, conv, data, weights, quantized),
                                         "vector:direct"));
  }
}

TEST(ConvolutionKernels, Direct) {
  for (unsigned seed = 0; seed < 150; ++seed) check_direct(seed, false);
  check_large_direct(false);
}

TEST(ConvolutionKernels, DirectInInt8) {
  if (!machine().prefers_vnni()) GTEST_SKIP() << "this CPU has no VNNI, or has AMX";
  for (unsigned seed = 0; seed < 150; ++seed) check_direct(seed, true);
  check_large_direct(true);
}

TEST(ConvolutionKernels, GroupedOnesStandInForOneDnn) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    const std::int64_t groups = dice.flip() ? 8 : dice.between(2, 5);
    const std::int64_t own = dice.between(2, 9);
    const Conv conv{{.strides = dice.several(2, 1, 2),
                     .dilations = dice.several(2, 1, 2),
                     .pads = dice.several(4, 0, dice.flip() ? 0 : 1)},
                    groups};
    const Extents data = with_spatial(dice.between(1, 2), groups * own, dice.several(2, 5, 12));
    const Extents weights =
        with_spatial(groups * dice.between(1, dice.flip() ? 4 : 70), own, dice.several(2, 1, 3));
    EXPECT_TRUE(
        kernel_matches_reference(convolution_case(dice, conv, data, weights, dice.flip()), "fast"))
        << seed;
  }
}

/// The transforms cost about five of f32's 24 bits.
KernelCase winograd_case(Dice& dice, const Extents& pads, const Extents& data, std::int64_t maps) {
  KernelCase test = convolution_case(dice, {{.pads = pads}}, data, {maps, data[1], 3, 3}, false);
  if (!test.op.as<FusedConv>()->epilogue.output) test.tolerance = {1e-4, 2e-3};
  return test;
}

TEST(ConvolutionKernels, Winograd) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    Dice dice(seed);
    const Extents data{dice.between(1, 2), dice.between(24, 40), dice.between(18, 22),
                       dice.between(18, 24)};
    EXPECT_TRUE(kernel_matches_reference(
        winograd_case(dice, dice.several(4, 0, 2), data, dice.between(25, 70)), "winograd"))
        << seed;
  }
}

TEST(ConvolutionKernels, WinogradFromTheTaps) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    // Four tiles, or six with two that only fill up their group.
    const Extents data{1, dice.between(50, 75), seed % 2 == 0 ? 8 : 12,
                       seed % 2 == 0 ? dice.between(7, 8) : 8};
    EXPECT_TRUE(kernel_matches_reference(
        winograd_case(dice, {1, 1, 1, 1}, data, dice.between(25, 70)), "winograd_taps"))
        << seed;
  }
}

TEST(ConvolutionKernels, WinogradKeepsHugePixelsToTheirOwnWindows) {
  constexpr std::int64_t kChannels = 56;
  for (unsigned seed = 0; seed < 24; ++seed) {
    Dice dice(seed);
    const std::int64_t side = seed % 2 == 0 ? 8 : dice.between(17, 20);
    const float marker = std::array{-9999999.0F, 1e30F, -3e36F}.at(seed % 3);
    Tensor image = dice.real({1, side, side, kChannels});
    // One value, one pixel, or all pixels of some rows.
    const std::int64_t length =
        std::array<std::int64_t, 4>{1, kChannels, side * kChannels, 3 * side * kChannels}.at(seed /
                                                                                             6);
    std::ranges::fill(image.mutable_values<float>().subspan(
                          length * dice.between(0, (image.size() / length) - 1), length),
                      marker);
    // Weights of one sign keep the huge sums from cancelling.
    const FusedConv op{{}, {{.pads = {1, 1, 1, 1}}}, true};
    const Tensor weights = dice.real({dice.between(40, 60), kChannels, 3, 3}, 0.01, 0.1);
    EXPECT_TRUE(
        kernel_matches_reference({op, {image, weights}, 1, 1, {1e-4, 1e-3}}, "vector:winograd"))
        << seed;
  }
}

TEST(ConvolutionKernels, Depthwise) {
  for (unsigned seed = 0; seed < 250; ++seed) {
    Dice dice(seed);
    const std::int64_t channels = dice.flip() ? dice.between(2, 50) : 8 * dice.between(1, 4);
    const Extents kernel = dice.flip() ? Extents{3, 3} : Extents{dice.between(1, 5), 5};
    const Conv conv{
        {.strides = {dice.between(1, 3), dice.between(1, 2)}, .pads = dice.several(4, 0, 3)},
        channels};
    const Extents data{dice.between(1, 2), channels,
                       dice.between(kernel[0], seed % 8 == 0 ? 24 : 6),
                       dice.between(kernel[1], 28)};
    EXPECT_TRUE(kernel_matches_reference(
        convolution_case(dice, conv, data, {channels, 1, kernel[0], kernel[1]}, dice.flip()),
        "vector:depthwise"))
        << seed;
  }
}

TEST(ConvolutionKernels, LargeAndDilatedDepthwiseWindows) {
  for (unsigned seed = 0; seed < 90; ++seed) {
    Dice dice(seed);
    const std::int64_t channels = dice.between(2, 40);
    const Extents kernel{dice.between(1, 7), 3 + (2 * (seed % 3))};
    const Conv conv{{.dilations = dice.several(2, 1, 3), .pads = dice.several(4, 6, 8)}, channels};
    const Extents data{dice.between(1, 2), channels, dice.between(7, 20), dice.between(7, 20)};
    EXPECT_TRUE(kernel_matches_reference(
        convolution_case(dice, conv, data, {channels, 1, kernel[0], kernel[1]}, dice.flip()),
        conv.window.dilations[1] == 1 ? "vector:depthwise" : "fast"))
        << seed;
  }
}

TEST(ConvolutionKernels, WindowsThatMeetMostlyPadding) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    const Extents gaps = dice.several(2, 7, 14);
    const Conv conv{{.strides = dice.several(2, 1, 2),
                     .dilations = gaps,
                     .pads = {gaps[0], gaps[1], gaps[0], gaps[1]}}};
    const Extents data{dice.between(1, 2), 16 * dice.between(1, 3), dice.between(6, 12),
                       dice.between(6, 12)};
    const bool quantized = machine().prefers_vnni() && dice.flip();
    EXPECT_TRUE(kernel_matches_reference(
        convolution_case(dice, conv, data, {dice.between(49, 90), data[1], 3, 3}, quantized),
        "vector:cropped"))
        << seed;
  }
}

TEST(ConvolutionKernels, DepthwiseWindowsThatOneDnnDeclines) {
  Dice dice(1);
  // Each line has several pieces.
  for (const bool channels_last : {false, true}) {
    const Extents data{2, 19, channels_last ? 250 : 2100};
    const FusedConv op{{}, {{.dilations = {64}, .pads = {2000, 64}}, 19}, channels_last};
    const std::vector inputs{dice.real(as_stored(data, channels_last)), dice.real({19, 1, 3}),
                             dice.real({19})};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 2, 1, kSummed},
                                         channels_last ? "vector:depthwise_taps" : "fast"));
  }
}

TEST(ConvolutionKernels, GroupsThatDivideAVector) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const std::int64_t width = std::min<std::int64_t>(2 << dice.between(0, 2), machine().lanes / 2);
    const Conv conv{{.strides = dice.several(2, 1, 2), .pads = dice.several(4, 0, 2)},
                    dice.between(2, 9)};
    const Extents data{dice.between(1, 2), conv.group * width, dice.between(3, 22),
                       dice.between(3, 28)};
    EXPECT_TRUE(kernel_matches_reference(
        convolution_case(dice, conv, data, {data[1], width, 3, 3}, false), "vector:grouped"))
        << seed;
  }
}

TEST(ConvolutionKernels, SmallGroupsWithOperandsByChannel) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    const Conv conv{{.pads = Extents(4, dice.between(0, 1))}, dice.between(2, 4)};
    const std::int64_t least = 3 - (2 * conv.window.pads[0]);
    const Extents data{1, dice.between(least, 5), dice.between(least, 5),
                       conv.group * dice.between(1, 5)};
    const std::int64_t maps = conv.group * dice.between(2, 18);
    const bool quantized = dice.between(0, 3) > 0;
    FusedConv op{{}, conv, true};
    std::vector inputs =
        dice.layer_inputs(data, {maps, data[3] / conv.group, 3, 3}, maps, quantized);
    if (quantized) op.input = dice.quantization();
    for (std::int64_t left = dice.between(0, 2); left > 0; --left) {
      op.epilogue.steps.push_back(
          {dice.flip() ? EpilogueStep::Kind::Add : EpilogueStep::Kind::Multiply});
      inputs.push_back(dice.real({1, 1, 1, maps}));
    }
    if (dice.flip())
      op.epilogue.steps.push_back({.activation = {Activation::Kind::LeakyRelu, 1.5}});
    if (quantized && dice.flip()) op.epilogue.output = dice.quantization();
    EXPECT_TRUE(kernel_matches_reference(
        {.op = op, .inputs = inputs, .tolerance = kSummed, .code_steps = 1}, "fast"))
        << seed;
  }
}

TEST(ConvolutionKernels, MaxPooling) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const std::int64_t rank = dice.between(1, 2);
    FusedPool op{{.window = {.kernel_shape = dice.several(rank, 2, 4),
                             .strides = dice.several(rank, 1, 3),
                             .pads = dice.several(2 * rank, 0, 1)},
                  .ceil_mode = dice.flip()},
                 true};
    if (dice.flip()) op.input = op.epilogue.output = dice.quantization();
    const Extents data =
        with_spatial(dice.between(1, 2), dice.between(1, 80), dice.several(rank, 4, 9));
    EXPECT_TRUE(kernel_matches_reference(
        {op, {dice.data(as_stored(data, true), op.input.has_value())}, 1, 1, {0, 0}},
        "vector:max_pool"))
        << seed;
  }
}

TEST(ConvolutionKernels, GlobalAverage) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    FusedPool op{{PoolKind::Average, true}, true};
    if (dice.flip()) op.input = dice.quantization();
    const Extents data{dice.between(1, 3), dice.between(1, 14), dice.between(1, 14),
                       dice.between(1, 50)};
    std::vector inputs{dice.data(data, op.input.has_value())};
    op.epilogue = layer_epilogue(dice, {data[0], 1, 1, data[3]}, inputs);
    EXPECT_TRUE(kernel_matches_reference(
        {op, inputs, 1, 1, op.epilogue.output ? kOneStep : kSummed}, "vector:global_average"))
        << seed;
  }
}

}  // namespace
}  // namespace ingot::test

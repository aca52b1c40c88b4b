// Convolution, matrix products, pooling and epilogues, on seeded random shapes.
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/normalization.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/linear/matmul.h"
#include "tests/runtime/dice.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

KernelCase random_convolution(Dice& dice, bool quantized) {
  const std::int64_t rank = dice.between(1, 3);
  FusedConv op;
  op.channels_last = quantized || dice.flip();
  op.conv.group = dice.flip() ? 1 : dice.between(2, 5);
  op.conv.window = {.strides = dice.several(rank, 1, 2),
                    .dilations = dice.several(rank, 1, 2),
                    .pads = dice.several(2 * rank, 0, 2)};
  const bool depthwise = op.conv.group > 1 && dice.flip();
  const std::int64_t depth = depthwise ? 1 : dice.between(1, 9);
  const std::int64_t maps = op.conv.group * (depthwise ? 1 : dice.between(1, 20));
  const Extents data =
      with_spatial(dice.between(1, 2), depth * op.conv.group, dice.several(rank, 5, 8));
  const Extents weights = with_spatial(maps, depth, dice.several(rank, 1, 3));
  const Extents result = *to_extents(op.conv.output_dims(to_dims(data), to_dims(weights)));
  if (quantized) op.input = dice.quantization();
  auto inputs = dice.layer_inputs(as_stored(data, op.channels_last), weights, maps, quantized);
  op.epilogue = dice.epilogue(as_stored(result, op.channels_last), quantized, inputs);
  return {op, inputs, 1, 1, op.epilogue.output ? kOneStep : kSummed};
}

TEST(LayerKernels, FloatConvolution) {
  Dice dice(1);
  for (int trial = 0; trial < 150; ++trial) {
    const KernelCase test = random_convolution(dice, false);
    EXPECT_TRUE(kernel_matches_reference(test, "fast"));
  }
}

TEST(LayerKernels, Int8Convolution) {
  Dice dice(2);
  for (int trial = 0; trial < 200; ++trial) {
    EXPECT_TRUE(kernel_matches_reference(random_convolution(dice, true), ""));
  }
}

TEST(LayerKernels, Int8ConvolutionOfOneChannelKeepsChannelsFirst) {
  FusedConv conv;
  conv.input = Quantization{0.1F, 250};
  const std::vector inputs{Tensor::of<std::uint8_t>({1, 1, 1, 3}, {240, 250, 255}),
                           Tensor::of<std::int8_t>({2, 1, 1, 1}, {1, -2}), floats({2}, {0, 0}),
                           floats({2}, {1, 1})};
  EXPECT_TRUE(is_close(evaluate(conv, inputs), floats({1, 2, 1, 3}, {-1, 0, 0.5F, 2, 0, -1})));
  EXPECT_TRUE(kernel_matches_reference({conv, inputs}, "vector"));
}

TEST(LayerKernels, FusedMatMul) {
  Dice dice(3);
  for (int trial = 0; trial < 200; ++trial) {
    const bool quantized = dice.flip();
    FusedMatMul op{.transposed_weights = dice.flip()};
    const Extents data = dice.several(dice.between(1, 3), 1, 40);
    Extents result = data;
    result.back() = dice.between(1, 70);
    Extents weights{data.back(), result.back()};
    if (op.transposed_weights) std::swap(weights[0], weights[1]);
    if (quantized) op.input = dice.quantization();
    auto inputs = dice.layer_inputs(data, weights, result.back(), quantized);
    op.epilogue = dice.epilogue(result, quantized, inputs);
    const Tolerance tolerance = op.epilogue.output ? kOneStep : kSummed;
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, tolerance}, ""));
    // Weights that arrive at run time cannot be packed.
    EXPECT_TRUE(quantized || kernel_matches_reference({op, inputs, 2, 1, tolerance}, "onednn"));
  }
}

TEST(LayerKernels, Int8SumsDoNotSaturate) {
  // Each pair of products is 255 * 127 * 2, nearly twice what 16 bits hold.
  for (const std::int64_t group : {1, 16}) {
    const std::int64_t depth = 16 / group;
    FusedConv op{{Quantization{1, 0}}, {.group = group}, true};
    const std::vector<Tensor> inputs{random_tensor({1, 3, 3, 16}, 0, 255, 255, ElementType::U8),
                                     random_tensor({16, depth, 3, 3}, 0, 127, 127, ElementType::I8),
                                     Tensor(), floats({16}, std::vector<float>(16, 1))};
    EXPECT_EQ(evaluate(op, inputs).values<float>()[0], 255.0F * 127 * 9 * depth);
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, {0, 0}}, ""));
  }
  const std::vector<Tensor> inputs{random_tensor({4, 64}, 0, 255, 255, ElementType::U8),
                                   random_tensor({64, 16}, 0, -128, -128, ElementType::I8),
                                   Tensor(), floats({16}, std::vector<float>(16, 1))};
  EXPECT_TRUE(
      kernel_matches_reference({FusedMatMul{{Quantization{1, 0}}}, inputs, 1, 1, {0, 0}}, ""));
}

TEST(LayerKernels, MatMulBroadcastsBatches) {
  Dice dice(4);
  const std::vector<std::pair<Extents, Extents>> shapes{{{5}, {5}},
                                                        {{5}, {2, 5, 3}},
                                                        {{2, 3, 5}, {5}},
                                                        {{2, 3, 5}, {5, 7}},
                                                        {{3, 5}, {2, 5, 7}},
                                                        {{2, 1, 3, 5}, {4, 5, 7}},
                                                        {{2, 4, 17, 33}, {2, 4, 33, 17}}};
  for (const auto& [a, b] : shapes) {
    for (const std::size_t fed : {1, 2}) {
      EXPECT_TRUE(
          kernel_matches_reference({MatMul{}, {dice.real(a), dice.real(b)}, fed}, "onednn"));
    }
  }
}

TEST(LayerKernels, Gemm) {
  Dice dice(5);
  for (int trial = 0; trial < 60; ++trial) {
    const Gemm op{dice.flip() ? 1 : 0.5F, static_cast<float>(dice.between(0, 2)), dice.flip(),
                  dice.flip()};
    const auto [m, k, n] = std::array{dice.between(1, 9), dice.between(1, 20), dice.between(1, 20)};
    const std::vector<Tensor> inputs{dice.real(op.trans_a ? Extents{k, m} : Extents{m, k}),
                                     dice.real(op.trans_b ? Extents{n, k} : Extents{k, n}),
                                     dice.real({dice.flip() ? m : 1, dice.flip() ? n : 1})};
    const auto fed = static_cast<std::size_t>(dice.between(1, 3));
    EXPECT_TRUE(kernel_matches_reference({op, inputs, fed}, "onednn"));
  }
}

TEST(LayerKernels, Pooling) {
  Dice dice(6);
  for (int trial = 0; trial < 300; ++trial) {
    const std::int64_t rank = dice.between(1, 3);
    const bool quantized = dice.flip();
    FusedPool op{.channels_last = quantized || dice.flip()};
    op.pooling = {dice.flip() ? PoolKind::Max : PoolKind::Average,
                  dice.between(0, 4) == 0,
                  {.kernel_shape = dice.several(rank, 2, 3),
                   .strides = dice.several(rank, 1, 3),
                   .pads = dice.several(2 * rank, 0, 1)},
                  dice.flip(),
                  dice.flip()};
    if (quantized) op.input = dice.quantization();
    if (quantized && dice.flip())
      op.epilogue.output = dice.flip() ? op.input : Quantization{0.03F, 9};
    const Extents data =
        with_spatial(dice.between(1, 2), dice.between(1, 35), dice.several(rank, 3, 8));
    const Tensor input = dice.data(as_stored(data, op.channels_last), quantized);
    // oneDNN cannot count the padding and leave out ceil mode's overhang.
    const bool may_decline = op.pooling.ceil_mode && op.pooling.count_include_pad;
    const bool may_be_own = op.channels_last && rank < 3;
    EXPECT_TRUE(
        kernel_matches_reference({op, {input}, 1, 1, op.epilogue.output ? kOneStep : kSummed},
                                 may_decline || may_be_own ? "" : "onednn"));
  }
}

TEST(LayerKernels, PoolingThatOneDnnDeclines) {
  Dice dice(16);
  for (int trial = 0; trial < 150; ++trial) {
    const std::int64_t rank = dice.between(1, 3);
    const bool quantized = dice.flip();
    FusedPool op{.channels_last = quantized || dice.flip()};
    op.pooling = {dice.flip() ? PoolKind::Max : PoolKind::Average,
                  false,
                  {.kernel_shape = dice.several(rank, 2, 3),
                   .strides = dice.several(rank, 1, 3),
                   .dilations = Extents(rank, 2),
                   .pads = dice.several(2 * rank, 0, 1)},
                  dice.flip(),
                  dice.flip()};
    if (quantized) op.input = dice.quantization();
    if (quantized && dice.flip()) op.epilogue.output = Quantization{0.03F, 9};
    const Extents data =
        with_spatial(dice.between(1, 2), dice.between(1, 9), dice.several(rank, 5, 8));
    const Tensor input = dice.data(as_stored(data, op.channels_last), quantized);
    EXPECT_TRUE(kernel_matches_reference(
        {op, {input}, 1, 1, op.epilogue.output ? kOneStep : kSummed}, "vector"));
  }
  const Window window{.kernel_shape = {3, 3}, .strides = {2, 2}, .pads = {1, 1, 1, 1}};
  const Tensor huge = random_tensor({2, 3, 8, 6}, 1, -1e30, 1e30);
  for (const Operator& op :
       {Operator(AveragePool{{PoolKind::Average, false, window, true, true}}),
        Operator(LpPool{{.kind = PoolKind::Lp, .window = window, .p = 1}}),
        Operator(LpPool{{.kind = PoolKind::Lp, .window = window}}), Operator(GlobalLpPool{})}) {
    EXPECT_TRUE(kernel_matches_reference({op, {huge}}, "vector"));
  }
}

TEST(LayerKernels, ElementwiseSweep) {
  Dice dice(7);
  for (int trial = 0; trial < 200; ++trial) {
    const bool quantized = dice.flip();
    const Extents shape = dice.several(dice.between(0, 3), 1, 45);
    FusedElementwise op;
    if (quantized && dice.flip()) op.input = dice.quantization();
    std::vector<Tensor> inputs{dice.data(shape, op.input.has_value())};
    op.epilogue = dice.epilogue(shape, quantized, inputs);
    const Tolerance tolerance = op.epilogue.output ? kOneStep : Tolerance{1e-4, 1e-5};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, inputs.size(), 1, tolerance}, "vector"));
  }
}

TEST(LayerKernels, SweepBroadcastsItsDataAndShortRows) {
  Dice dice(1);
  const FusedElementwise op{
      .epilogue = {{{EpilogueStep::Kind::SubtractFrom}, {EpilogueStep::Kind::Square}}}};
  for (const Extents& small : {Extents{7}, {3, 1, 7}, {500, 1}, {1}}) {
    const Tensor large = dice.real({3, 500, 7});
    EXPECT_TRUE(kernel_matches_reference({op, {dice.real(small), large}, 2}, "vector"));
    EXPECT_TRUE(kernel_matches_reference({op, {large, dice.real(small)}, 2}, "vector"));
  }
}

TEST(LayerKernels, EveryStepCarriesNanAndInfinities) {
  const std::vector<float> values{-INFINITY, -3, 0, 0.5, 2, INFINITY, NAN};
  for (auto kind = EpilogueStep::Kind::Add; kind <= EpilogueStep::Kind::Softsign;
       kind = static_cast<EpilogueStep::Kind>(static_cast<int>(kind) + 1)) {
    KernelCase test{FusedElementwise{.epilogue = {{{kind}}}}, {floats({7, 1}, values)}};
    if (EpilogueStep{kind}.has_operand()) test.inputs.push_back(floats({7}, values));
    EXPECT_TRUE(kernel_matches_reference(test, "vector")) << to_string(test.op);
  }
}

TEST(LayerKernels, FusedConvTranspose) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    const std::int64_t rank = dice.between(1, 3);
    const bool tiles = seed % 3 == 0;
    FusedConvTranspose op{{{.strides = dice.several(rank, 1, 3)}}, seed % 4 != 0};
    if (!tiles) {
      op.conv.window.dilations = dice.several(rank, 1, 2);
      op.conv.window.pads = dice.several(2 * rank, 0, 1);
      op.conv.group = dice.between(1, 3);
    }
    const std::int64_t channels = op.conv.group * dice.between(1, 4);
    const Extents data =
        with_spatial(dice.between(1, 2), channels, dice.several(rank, 3, rank == 2 ? 30 : 5));
    const Extents weights = with_spatial(channels, dice.between(1, 4),
                                         tiles ? op.conv.window.strides : dice.several(rank, 1, 3));
    const Extents result = *to_extents(op.conv.output_dims(to_dims(data), to_dims(weights)));
    std::vector<Tensor> inputs =
        dice.layer_inputs(as_stored(data, op.channels_last), weights, result[1], false);
    op.epilogue = dice.epilogue(as_stored(result, op.channels_last), false, inputs);
    const bool has_phases = op.channels_last && (op.conv.group > 1 || weights[1] <= 2 ||
                                                 element_count(spatial(weights)) == 1);
    const char* library = tiles ? "onednn:sgemm" : "fast";
    EXPECT_TRUE(
        kernel_matches_reference({op, inputs, 1, 1, kSummed}, has_phases ? "+phases" : library))
        << seed;
  }
}

TEST(LayerKernels, FusedBatchMatMul) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Dice dice(seed);
    const Extents size = dice.several(4, 1, 9);
    std::vector<Tensor> inputs{
        dice.real({size[0], size[1], size[2]}),
        dice.real(dice.flip() ? Extents{size[0], size[2], size[3]} : Extents{size[2], size[3]})};
    const FusedBatchMatMul op{dice.epilogue({size[0], size[1], size[3]}, false, inputs)};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, inputs.size(), 1, kSummed}, "onednn"))
        << seed;
  }
}

TEST(LayerKernels, BatchedProductsStandInForOneDnn) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const Extents size = dice.several(3, 1, seed % 4 == 0 ? 200 : 9);
    const auto matrices = [&](std::int64_t rows, std::int64_t columns) {
      const Extents shape{dice.flip() ? 2 : 1, dice.flip() ? 3 : 1, rows, columns};
      return dice.real(Extents(shape.begin() + dice.between(0, 2), shape.end()));
    };
    std::vector<Tensor> inputs{matrices(size[0], size[1]), matrices(size[1], size[2])};
    const Dims result = matmul_shape(to_dims(inputs[0].shape()), to_dims(inputs[1].shape()));
    const FusedBatchMatMul op{dice.epilogue(to_extents(result).value(), false, inputs)};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, inputs.size(), 1, kSummed}, "fast")) << seed;
    for (const auto& [left, right] :
         {std::pair(inputs[0], dice.real({size[1]})), std::pair(dice.real({size[1]}), inputs[1])}) {
      EXPECT_TRUE(kernel_matches_reference({MatMul{}, {left, right}, 2, 1, kSummed}, "fast"))
          << seed;
    }
  }
}

TEST(LayerKernels, FusedNormalization) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    const Extents shape{dice.between(1, 3), dice.between(1, 60),
                        dice.between(3, seed % 4 == 0 ? 1500 : 40)};
    const bool centers = dice.flip();
    std::vector<Tensor> inputs{dice.real(shape), dice.real({shape[2]}),
                               centers && dice.flip() ? dice.real({shape[2]}) : Tensor(),
                               dice.real({dice.flip() ? shape[1] : 1, shape[2]})};
    if (dice.flip()) std::swap(inputs[0], inputs[3]);
    const Epilogue epilogue = dice.flip() ? dice.epilogue(shape, true, inputs) : Epilogue();
    const Operator op = centers ? Operator(FusedLayerNormalization{.epilogue = epilogue})
                                : FusedRMSNormalization{.epilogue = epilogue};
    EXPECT_TRUE(kernel_matches_reference(
        {op, inputs, 1, 1 + (seed % 2), epilogue.output ? kOneStep : kSummed}, "vector"))
        << seed;
  }
}

TEST(LayerKernels, ActivationsHoldAtExtremes) {
  const Tensor x =
      Tensor::vector<float>({-1e30F, -200, -88, -9, -1e-20F, 0, 9, 88, 200, 1e30F, NAN});
  for (std::size_t kind = 0; kind < names_of(Activation::Kind{}).size(); ++kind) {
    const EpilogueStep step{.activation = {static_cast<Activation::Kind>(kind), 0.25F, 0.75F}};
    const FusedElementwise op{.epilogue = {{step}}};
    // ONNX's formulas for GELU give 0 far out in the tail too, where they are computed in f32.
    const bool vanishes = step.activation.kind == Activation::Kind::Gelu ||
                          step.activation.kind == Activation::Kind::GeluTanh;
    EXPECT_TRUE(
        kernel_matches_reference({op, {x}, 1, 1, {1e-4, vanishes ? 1e-17 : 1e-30}}, "vector"));
  }
}

}  // namespace
}  // namespace ingot::test

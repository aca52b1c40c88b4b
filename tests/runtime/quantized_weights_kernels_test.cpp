// The kernels of transposed convolutions, products, lookups and recurrent layers with quantized
// weights, on seeded random shapes.
#include "ir/convert.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/fused/weights_only.h"
#include "tests/runtime/dice.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

using enum ElementType;
using Layer = FusedLayer;

TEST(QuantizedConvTranspose, RandomShapes) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    const std::int64_t rank = dice.between(1, 3);
    FusedConvTranspose op{{{.strides = dice.several(rank, 1, 3)}}, seed % 8 != 0};
    op.input = dice.quantization();
    if (dice.flip()) op.conv.window.dilations = dice.several(rank, 1, 3);
    if (dice.flip()) op.conv.window.pads = dice.several(2 * rank, 0, 1);
    if (dice.flip()) op.conv.output_padding = dice.several(rank, 0, 2);
    if (seed % 7 == 0) op.conv.output_shape = dice.several(rank, 1, 12);
    const bool is_depthwise = seed % 5 == 0;
    op.conv.group = is_depthwise ? dice.between(2, 20) : dice.flip() ? 1 : dice.between(1, 3);
    const std::int64_t channels = op.conv.group * (is_depthwise ? 1 : dice.between(1, 9));
    const Extents data =
        with_spatial(dice.between(1, 2), channels, dice.several(rank, 3, 7 - rank));
    const std::int64_t maps = is_depthwise ? 1 : dice.between(1, rank == 3 ? 4 : 20);
    const Extents weights = with_spatial(channels, maps, dice.several(rank, 1, 5 - (rank / 2)));
    const Extents result = *to_extents(op.conv.output_dims(to_dims(data), to_dims(weights)));
    std::vector<Tensor> inputs =
        dice.layer_inputs(as_stored(data, op.channels_last), weights, result[1], true);
    if (dice.flip()) inputs[Layer::kWeights] = dice.whole(weights, I8, -128, 127);
    if (seed % 9 == 0) inputs[Layer::kWeightZeroPoint] = dice.whole({result[1]}, I8, -9, 9);
    op.epilogue = dice.epilogue(as_stored(result, op.channels_last), true, inputs);
    EXPECT_TRUE(kernel_matches_reference(
        {op, inputs, 1, 1, op.epilogue.output ? kOneStep : kSummed}, "+phases"))
        << seed;
  }
}

TEST(QuantizedConvTranspose, PairsBeyondSixteenBitsStayExact) {
  FusedConvTranspose op{{{.strides = {2, 2}}}, true};
  op.input = Quantization{};
  const std::vector inputs{
      Tensor::of<std::uint8_t>({1, 3, 3, 8}, std::vector<std::uint8_t>(72, 255)),
      Tensor::of<std::int8_t>({8, 1, 2, 2}, std::vector<std::int8_t>(32, 127)), Tensor(),
      floats({1}, {1})};
  EXPECT_EQ(evaluate(op, inputs), floats({1, 6, 6, 1}, std::vector<float>(36, 8 * 255 * 127)));
  EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, {0, 0}}, "+phases"));
}

/// A form, and a layer's inputs for it without data or bias.
std::pair<QuantizedRows, std::vector<Tensor>> any_rows(Dice& dice, std::int64_t rows,
                                                       std::int64_t depth) {
  QuantizedRows form{dice.flip() ? 8 : 4, depth, 8 * dice.between(0, 5)};
  if (form.block_size >= depth) form.block_size = 0;
  const Extents codes{rows, form.row_bytes()};
  const Extents blocks{rows, form.blocks()};
  return {
      form,
      {Tensor(), form.bits == 8 ? dice.whole(codes, I8, -128, 127) : dice.whole(codes, U8, 0, 255),
       Tensor(), dice.real(blocks, -0.01, 0.01),
       dice.between(0, 3) == 0 ? dice.whole(blocks, I8, -8, 7) : Tensor()}};
}

TEST(WeightsOnly, MatMul) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    // One size at a time spans several blocks.
    const auto size = [&](unsigned turn, std::int64_t usual) {
      return seed % 8 == turn ? dice.between(257, 600) : dice.between(1, usual);
    };
    Extents data{dice.between(1, 2), size(0, 7), size(1, 70)};
    if (seed % 8 == 3) data = {data.back()};
    const std::int64_t channels = seed % 16 == 4 ? 64 : size(2, 80);
    auto [form, inputs] = any_rows(dice, channels, data.back());
    inputs[Layer::kData] = dice.real(data);
    if (dice.flip()) inputs[Layer::kBias] = dice.real({channels});
    data.back() = channels;
    const FusedWeightsOnlyMatMul op{form, dice.epilogue(data, dice.flip(), inputs)};
    EXPECT_TRUE(kernel_matches_reference(
        {op, inputs, 1, 1, op.epilogue.output ? kOneStep : kSummed}, "_weights"))
        << seed;
  }
}

TEST(WeightsOnly, OneRowIsAsExactAsInFloats) {
  for (unsigned seed = 0; seed < 80; ++seed) {
    Dice dice(seed);
    const QuantizedRows form{dice.flip() ? 8 : 4, 32 * dice.between(3, 20),
                             32 * dice.between(0, 2)};
    const std::int64_t columns = dice.between(1, 200);
    const Extents codes{columns, form.row_bytes()};
    const Extents blocks{columns, form.blocks()};
    Tensor row = dice.real({1, form.depth});
    const std::span values = row.mutable_values<float>();
    if (seed % 4 == 0) std::ranges::fill(values.subspan(32, 32), 0.0F);
    if (seed % 5 == 0) values[7] = seed % 2 == 0 ? 300 : 1e20F;
    const double step = form.bits == 4 ? 0.01 : 0.001;
    const std::vector inputs{
        row, form.bits == 4 ? dice.whole(codes, U8, 0, 255) : dice.whole(codes, I8, -128, 127),
        dice.real({columns}), dice.real(blocks, step / 2, step),
        dice.flip() ? dice.whole(blocks, I8, -3, 3) : Tensor()};
    EXPECT_TRUE(kernel_matches_reference({FusedWeightsOnlyMatMul{form}, inputs, 1, 1, {1e-5, 5e-5}},
                                         "_weights"))
        << seed;
  }
}

TEST(WeightsOnly, BlocksAreRoundedToTheirLargestMagnitudeOver127) {
  std::vector<float> values(96, 0.0F);
  std::vector<float> rounded = values;
  std::ranges::copy(std::array{-254.0F, 1.0F, 3.0F, 100.9F}, values.begin());
  std::ranges::copy(std::array{-254.0F, 0.0F, 4.0F, 100.0F}, rounded.begin());
  values[32] = rounded[32] = 127.0F / 1024;
  EXPECT_EQ(evaluate(BlockRounding{}, {floats({96}, values)}), floats({96}, rounded));
}

TEST(WeightsOnly, RoundedData) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    const QuantizedRows form{dice.flip() ? 8 : 4, 32 * dice.between(3, 9), 32 * dice.between(0, 2)};
    const std::int64_t rows = seed % 20 == 0 ? 900 : dice.between(1, 15);
    const std::int64_t columns = dice.between(1, 150);
    const Extents codes{columns, form.row_bytes()};
    const Extents blocks{columns, form.blocks()};
    Tensor data = dice.real({rows, form.depth});
    const std::span values = data.mutable_values<float>();
    if (seed % 4 == 0) std::ranges::fill(values.subspan(32, 32), 0.0F);
    if (seed % 7 == 0) values[7] = seed % 2 == 0 ? NAN : INFINITY;
    // The largest sums that a block can have.
    if (seed % 9 == 0) std::ranges::fill(values, -1.0F);
    const double step = form.bits == 4 ? 0.01 : 0.001;
    const Tensor scales = dice.real(blocks, -step, step);
    std::vector inputs{data,
                       form.bits == 8  ? dice.whole(codes, I8, -128, 127)
                       : seed % 9 == 0 ? dice.whole(codes, U8, 0x77, 0x77)
                                       : dice.whole(codes, U8, 0, 255),
                       dice.real({columns}),
                       dice.flip() ? scales : convert(convert(scales, BF16), F32),
                       dice.flip() ? dice.whole(blocks, I8, -3, 3) : Tensor()};
    const Epilogue epilogue =
        seed % 7 == 0 ? Epilogue() : dice.epilogue({rows, columns}, false, inputs);
    for (const bool rounds_data : {true, false}) {
      EXPECT_TRUE(kernel_matches_reference({FusedWeightsOnlyMatMul{form, epilogue, rounds_data},
                                            inputs, 1, 1, epilogue.output ? kOneStep : kSummed},
                                           "vector:int"))
          << seed;
    }
  }
}

TEST(WeightsOnly, Embedding) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    auto [form, inputs] = any_rows(dice, 11, dice.between(1, 130));
    const Extents shape = seed == 0 ? Extents{900} : dice.several(dice.between(0, 2), 1, 6);
    inputs[Layer::kData] = dice.whole(shape, dice.flip() ? I64 : I32, -11, 10);
    EXPECT_TRUE(kernel_matches_reference({FusedEmbedding{form}, inputs, 1, 1, {0, 0}}, "vector"))
        << seed;
  }
}

TEST(WeightsOnly, TheFirstCodeOfAByteIsInItsLowBits) {
  const Tensor codes = Tensor::of<std::uint8_t>({2, 2}, {0x21, 0x03, 0x78, 0x0F});
  EXPECT_EQ(evaluate(FusedEmbedding{{4, 3}}, {integers({1, 0}), codes, {}, floats({2, 1}, {1, 2})}),
            floats({2, 3}, {-16, 14, -2, 1, 2, 3}));
}

TEST(WeightsOnly, AnIndexOutsideTheTableIsAnError) {
  Graph graph;
  Value* index = graph.add_input("index", {I64, Dims{1}});
  graph.add_output("y", graph.add(FusedEmbedding{{8, 2}},
                                  {index, graph.add_constant(Tensor::zeros(I8, {3, 2})), nullptr,
                                   graph.add_constant(Tensor::zeros(F32, {3, 1}))}));
  Session session(std::make_shared<const Program>(Model{std::move(graph)}), {});
  for (const std::int64_t outside : {3, -4}) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, "out of range for a size of 3",
                       [&] { session.run({{"index", integers({outside})}}); }));
  }
}

TEST(WeightsOnly, AFormThatDoesNotFitItsInputsIsRefused) {
  const auto refuses = [](QuantizedRows form, std::string_view cause) {
    return raises(ErrorKind::Invalid, cause, [&] {
      evaluate(FusedEmbedding{form},
               {integers({0}), Tensor::zeros(I8, {3, 16}), {}, Tensor::zeros(F32, {3, 1})});
    });
  };
  EXPECT_TRUE(refuses({0, 16}, "must be 8 or 4"));
  EXPECT_TRUE(refuses({8, 17}, "needs 17 columns"));
  EXPECT_TRUE(refuses({8, 16, 8}, "needs 2 columns"));
  EXPECT_TRUE(refuses({8, 16, 3}, "a multiple of 8"));
}

TEST(QuantizedRecurrent, RandomShapes) {
  using enum RecurrentOptions::Input;
  for (unsigned seed = 0; seed < 72; ++seed) {
    Dice dice(seed);
    FusedRecurrent op{static_cast<CellKind>(seed % 3)};
    op.options.direction = static_cast<Direction>(dice.between(0, 2));
    op.options.layout = dice.flip();
    op.options.linear_before_reset = dice.flip();
    if (seed / 3 % 3 > 0) op.input = dice.quantization();
    const Extents x{dice.between(1, 6), dice.between(1, 6),
                    dice.between(1, 40) + (seed % 4 == 0 ? 90 : 0)};
    const std::int64_t hidden = seed % 4 == 0 ? dice.between(92, 97) : dice.between(1, 35);
    const std::int64_t rows = gate_count(op.cell) * hidden;
    const std::int64_t directions = op.options.direction_count();
    std::vector<Tensor> inputs(FusedRecurrent::kXScale + 1);
    inputs[kX] = dice.data(x, op.input.has_value());
    inputs[kW] = dice.whole({directions, rows, x[2]}, I8, -128, 127);
    inputs[kR] = dice.whole({directions, rows, hidden}, I8, -128, 127);
    if (dice.flip()) inputs[kBias] = dice.real({directions, 2 * rows});
    if (dice.flip()) {
      inputs[kInitialHidden] = dice.real(op.options.layout ? Extents{x[0], directions, hidden}
                                                           : Extents{directions, x[1], hidden});
    }
    inputs[FusedRecurrent::kWScale] = dice.real({rows}, 0.0005, 0.002);
    inputs[FusedRecurrent::kRScale] = dice.real({rows}, 0.0005, 0.002);
    if (seed / 3 % 3 == 2) inputs[FusedRecurrent::kXScale] = dice.real({x[0], x[1], 1}, 0.1, 1);
    const std::size_t outputs = op.cell == CellKind::LSTM ? 3 : 2;
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, outputs, kSummed}, "vector")) << seed;
  }
}

}  // namespace
}  // namespace ingot::test

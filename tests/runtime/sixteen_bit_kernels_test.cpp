// int16 and bf16 layers, against the f32 layers that they stand for.
#include <cfloat>
#include <cmath>

#include "ir/convert.h"
#include "ir/int16.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/strided_copy.h"
#include "runtime/cpu/machine.h"
#include "runtime/onednn/kernels.h"
#include "runtime/product/int16_rounding.h"
#include "tests/runtime/dice.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

using Layer = FusedLayer;

/// For sums of about 1, where a code may round the other way.
constexpr Tolerance kRounded{1e-3, 2e-3};

const FusedMatMul kByRows{.transposed_weights = true};

/// The weights are [channels, depth, taps...].
std::vector<Tensor> int16_inputs(const Tensor& data, const Tensor& weights,
                                 const Tensor& bias = {}) {
  const auto [codes, scales] = to_int16_weights(weights);
  return {data, codes, bias, scales, Tensor()};
}

/// Weights whose sums with data up to 1 are about 1.
Tensor unit_weights(Dice& dice, const Extents& shape) {
  const double limit = 2 / std::sqrt(element_count(shape) / shape[0]);
  return dice.real(shape, -limit, limit);
}

Tensor run_node(const Operator& op, const std::vector<Tensor>& inputs,
                const SessionOptions& options = {1}) {
  Graph graph;
  std::vector<Value*> values{graph.add_input("x", Type::of(inputs[0]))};
  for (const Tensor& input : std::span(inputs).subspan(1)) {
    values.push_back(input.type() == ElementType::Undefined ? nullptr : graph.add_constant(input));
  }
  graph.add_output("y", graph.add(op, values));
  Session session(std::make_shared<const Program>(Model{std::move(graph)}), options);
  return session.run({{"x", inputs[0]}})[0].tensor();
}

/// Of the worst row.
double least_row_sqnr(const Tensor& found, const Tensor& exact) {
  const std::vector<double> a = to_vector<double>(found);
  const std::vector<double> b = to_vector<double>(exact);
  const std::int64_t width = exact.shape().back();
  double least = INFINITY;
  for (std::int64_t first = 0; first < exact.size(); first += width) {
    double signal = 0;
    double noise = 0;
    for (std::int64_t i = first; i < first + width; ++i) {
      signal += b[i] * b[i];
      noise += (a[i] - b[i]) * (a[i] - b[i]);
    }
    if (std::isnan(noise)) return -INFINITY;
    if (noise > 0) least = std::min(least, 10 * std::log10(signal / noise));
  }
  return least;
}

TEST(Int16, RoundsARowToItsLength) {
  // The length is 5, so a step is 5 / 32,700, and 0.0001 is 0.654 steps.
  std::vector<double> row{3, -4, 0.0001, 0.00005};
  round_row_to_int16(row);
  constexpr double kStep = 5.0 / 32700;
  EXPECT_TRUE(is_close(Tensor::vector(row),
                       Tensor::vector(std::vector{19620 * kStep, -26160 * kStep, kStep, 0.0}),
                       {1e-8, 0}));
}

TEST(Int16, ScalesWeightsToTheirLengthOrToTheirLargest) {
  Tensor weights = Tensor::zeros(ElementType::F32, {2, 16});
  std::ranges::fill(weights.mutable_values<float>().first(16), 2.0F);
  weights.mutable_values<float>()[16] = -3;
  const auto [codes, scales] = to_int16_weights(weights);
  EXPECT_EQ(codes.values<std::int16_t>()[0], 65400 / 4);
  EXPECT_EQ(codes.values<std::int16_t>()[16], -32767);
  EXPECT_TRUE(is_close(scales, floats({2}, {8.0F / 65400, 3.0F / 32767})));
}

/// The largest sum comes from data that is parallel to a column, and whose codes all round up.
TEST(Int16, NoDataOverflowsASum) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    const std::int64_t depth = seed % 3 == 0 ? dice.between(760, 1600) : dice.between(1, 200);
    constexpr std::int64_t kChannels = 6;
    Tensor weights = dice.real({kChannels, depth});
    const auto power = static_cast<float>(dice.between(0, 8));
    for (float& weight : weights.mutable_values<float>())
      weight = std::copysign(std::pow(std::abs(weight), power), weight);
    Tensor data = weights.clone();
    for (std::int64_t row = 0; row < kChannels; ++row) {
      const float factor =
          std::ldexp(row % 2 == 0 ? 1.0F : -1.0F, static_cast<int>(dice.between(-40, 40)));
      for (float& value : data.mutable_values<float>().subspan(row * depth, depth)) value *= factor;
    }
    const std::vector<Tensor> inputs = int16_inputs(data, weights);
    const std::int64_t row_bytes = gemm::scaled_row_bytes(depth);
    std::vector<std::int16_t> scaled(kChannels * row_bytes / 2);
    ASSERT_TRUE(gemm::scale_rows({data.values<float>().data(), depth}, kChannels, depth,
                                 {reinterpret_cast<std::byte*>(scaled.data()), row_bytes}));
    for (std::int64_t row = 0; row < kChannels; ++row) {
      for (std::int64_t first = 0; first < depth; first += kInt16Block) {
        const std::int16_t* x = &scaled[((row * row_bytes) + gemm::scaled_row_bytes(first)) / 2];
        const std::int16_t* w =
            &inputs[Layer::kWeights].values<std::int16_t>()[(row * depth) + first];
        std::int64_t magnitudes = 0;
        for (std::int64_t k = 0; k < std::min(kInt16Block, depth - first); ++k)
          magnitudes += std::abs(x[k] * w[k]);
        ASSERT_LE(magnitudes, INT32_MAX) << seed;
      }
    }
    EXPECT_GT(least_row_sqnr(run_node(kByRows, inputs), evaluate(kByRows, {data, weights})), 60)
        << seed;
  }
}

TEST(Int16, WeightsThatCouldOverflowAreMultipliedInFloat) {
  const Tensor ones = random_tensor({5, 64}, 0, 1, 1);
  const Tensor codes = random_tensor({3, 64}, 0, -32768, -32768, ElementType::I16);
  const Tensor scales = random_tensor({3}, 0, 1, 1);
  const Tensor sums = random_tensor({5, 3}, 0, -64 * 32768, -64 * 32768);
  EXPECT_TRUE(is_close(run_node(kByRows, {ones, codes, Tensor(), scales}), sums));
  EXPECT_TRUE(
      is_close(run_node(FusedConv{{}, {}, true},
                        {ones.reshaped({1, 5, 64}), codes.reshaped({3, 64, 1}), Tensor(), scales}),
               sums.reshaped({1, 5, 3})));
}

TEST(Int16, MultipliesMatrices) {
  constexpr auto kSizes = std::to_array<std::array<std::int64_t, 3>>(
      {{1, 64, 200}, {7, 1, 1}, {13, 37, 81}, {20, 1701, 70}, {101, 24, 70}, {330, 12, 65}});
  Dice dice(1);
  for (const auto& [rows, depth, channels] : kSizes) {
    for (int trial = 0; trial < 3; ++trial) {
      FusedMatMul op{.transposed_weights = trial > 0};
      std::vector inputs =
          int16_inputs(dice.real({rows, depth}), unit_weights(dice, {channels, depth}),
                       dice.flip() ? dice.real({channels}) : Tensor());
      if (trial == 0) inputs[Layer::kWeights] = transposed(inputs[Layer::kWeights], {1, 0});
      op.epilogue = dice.epilogue({rows, channels}, false, inputs);
      EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, kRounded}, "vector:matmul_int16"));
    }
  }
}

TEST(Int16, EachRowKeepsItsPrecisionWhateverItsSize) {
  Dice dice(2);
  constexpr std::int64_t kDepth = 801;
  const Tensor weights = dice.real({40, kDepth}, -0.01, 0.01);
  for (const float size : {0.0F, 1e-36F, 1e-25F, 1e-14F, 1e13F, 1e20F, FLT_MAX}) {
    Tensor data = dice.real({9, kDepth});
    for (float& value : data.mutable_values<float>().subspan(dice.between(0, 8) * kDepth, kDepth))
      value *= size;
    const std::vector inputs = int16_inputs(data, weights);
    const Tensor exact = evaluate(kByRows, {data, weights});
    EXPECT_GT(least_row_sqnr(run_node(kByRows, inputs), exact), 65) << size;
    EXPECT_GT(least_row_sqnr(evaluate(kByRows, inputs), exact), 65) << size;
  }
}

KernelCase int16_convolution(Dice& dice, const Conv& conv, const Extents& data,
                             const Extents& weights) {
  FusedConv op{{}, conv, true};
  std::vector inputs = int16_inputs(dice.real(as_stored(data, true)), unit_weights(dice, weights),
                                    dice.real({weights[0]}));
  const Extents result = *to_extents(conv.output_dims(to_dims(data), to_dims(weights)));
  op.epilogue = dice.epilogue(as_stored(result, true), false, inputs);
  return {op, inputs, 1, 1, kRounded};
}

TEST(Int16, Convolves) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const std::int64_t rank = dice.between(0, 3) == 0 ? 1 : 2;
    const Conv conv{{.strides = dice.several(rank, 1, 2),
                     .dilations = dice.several(rank, 1, 2),
                     .pads = dice.several(2 * rank, 0, dice.flip() ? 0 : 2)}};
    const bool is_deep = seed % 20 == 0;
    const Extents data =
        with_spatial(dice.between(1, 2), is_deep ? dice.between(769, 800) : dice.between(1, 35),
                     dice.several(rank, 5, is_deep ? 5 : 11));
    const Extents weights = with_spatial(dice.between(1, is_deep ? 8 : 70), data[1],
                                         dice.several(rank, 1, seed % 3 == 1 ? 1 : 3));
    EXPECT_TRUE(kernel_matches_reference(int16_convolution(dice, conv, data, weights), "int16"))
        << seed;
  }
}

TEST(Int16, ConvolvesWindowsThatMeetMostlyPadding) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    const std::int64_t gap = dice.between(5, 12);
    const Conv conv{{.dilations = {gap, gap}, .pads = Extents(4, gap)}};
    const Extents data{dice.between(1, 2), dice.between(16, 50), 9, dice.between(6, 12)};
    EXPECT_TRUE(kernel_matches_reference(
        int16_convolution(dice, conv, data, {dice.between(20, 70), data[1], 3, 3}),
        "cropped_int16"))
        << seed;
  }
}

TEST(Int16, ConvolvesByWinograd) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    Dice dice(seed);
    const Extents data{1, dice.between(61, 66), dice.between(18, 20), dice.between(18, 20)};
    KernelCase test = int16_convolution(dice, {{.pads = dice.several(4, 1, 1)}}, data,
                                        {dice.between(60, 64), data[1], 3, 3});
    test.tolerance = {1e-3, 6e-3};
    EXPECT_TRUE(kernel_matches_reference(test, "vector:winograd_int16")) << seed;
  }
}

TEST(Int16, AHugePixelSpoilsOnlyItsOwnWindows) {
  constexpr std::int64_t kChannels = 64;
  Dice dice(4);
  const Tensor weights = dice.real({64, kChannels, 3, 3}, -0.01, 0.01);
  for (const std::int64_t stride : {1, 2}) {
    for (const float marker : {-9999.0F, -FLT_MAX}) {
      Tensor image = dice.real({1, 16, 16, kChannels});
      std::ranges::fill(
          image.mutable_values<float>().subspan(dice.between(0, 255) * kChannels, kChannels),
          marker);
      const FusedConv op{{}, {{.strides = {stride, stride}, .pads = {1, 1, 1, 1}}}, true};
      EXPECT_GT(least_row_sqnr(run_node(op, int16_inputs(image, weights)),
                               evaluate(op, {image, weights})),
                55)
          << stride << " " << marker;
    }
  }
}

TEST(Int16, LayersWithoutAKernelOfTheirOwnRunInOneDnn) {
  Dice dice(5);
  const KernelCase grouped = int16_convolution(dice, {{}, 2}, {1, 16, 6, 6}, {32, 8, 3, 3});
  EXPECT_TRUE(kernel_matches_reference(grouped, "onednn"));
}

TEST(Int16, Attends) {
  Dice dice(6);
  for (const auto& [queries, keys, size] : std::to_array<std::array<std::int64_t, 3>>(
           {{53, 53, 32}, {40, 131, 21}, {33, 801, 8}, {3, 20, 16}})) {
    for (const bool causal : {false, true}) {
      const FusedAttention op{.scale = 0.5, .causal = causal, .int16 = true};
      const std::vector inputs{dice.real({1, 2, queries, size}), dice.real({1, 2, keys, size}),
                               dice.real({1, 2, keys, size + 3})};
      EXPECT_TRUE(kernel_matches_reference({op, inputs, 3, 1, {1e-3, 3e-4}}, "attention_int16"));
    }
  }
}

TEST(Int16, HugeValuesBehindAMaskDoNoHarm) {
  Dice dice(7);
  Tensor values = dice.real({1, 1, 50, 16});
  for (float& value : values.mutable_values<float>().last(160)) value *= 1e6F;
  Tensor mask = Tensor::zeros(ElementType::F32, {50});
  std::ranges::fill(mask.mutable_values<float>().last(10), -INFINITY);
  const std::vector inputs{
      dice.real({1, 1, 40, 16}), dice.real({1, 1, 50, 16}), values, Tensor(), Tensor(), mask};
  FusedAttention op{.steps = {{ScoreStep::Kind::Add}}};
  const Tensor exact = evaluate(op, inputs);
  op.int16 = true;
  EXPECT_GT(least_row_sqnr(run_node(op, inputs), exact), 60);
  EXPECT_GT(least_row_sqnr(evaluate(op, inputs), exact), 60);
}

TEST(Int16, RunsRecurrentLayers) {
  Dice dice(8);
  for (const CellKind cell : {CellKind::RNN, CellKind::GRU, CellKind::LSTM}) {
    for (const std::int64_t hidden : {7, 101}) {
      const std::int64_t rows = gate_count(cell) * hidden;
      std::vector<Tensor> inputs(FusedRecurrent::kRScale + 1);
      inputs[RecurrentOptions::kX] = dice.real({3, dice.between(1, 9), 95});
      for (const auto& [slot, scale_slot, depth] : std::to_array<std::array<std::int64_t, 3>>(
               {{RecurrentOptions::kW, FusedRecurrent::kWScale, 95},
                {RecurrentOptions::kR, FusedRecurrent::kRScale, hidden}})) {
        const auto [codes, scales] = to_int16_weights(unit_weights(dice, {rows, depth}));
        inputs[slot] = codes.reshaped({1, rows, depth});
        inputs[scale_slot] = scales;
      }
      inputs[RecurrentOptions::kBias] = dice.real({1, 2 * rows});
      EXPECT_TRUE(kernel_matches_reference({FusedRecurrent{cell}, inputs, 1, 2, kRounded},
                                           "vector:recurrent"));
    }
  }
}

TEST(Int16, LooksUpRows) {
  const Tensor codes = Tensor::of<std::int16_t>({2, 3}, {1, -32767, 3, 400, 500, -600});
  EXPECT_TRUE(is_close(
      run_node(FusedEmbedding{{.bits = 16, .depth = 3}},
               {Tensor::vector(Extents{-1, 0}), codes, Tensor(), floats({2, 1}, {2, 0.5})}),
      floats({2, 3}, {200, 250, -300, 2, -65534, 6})));
}

/// A product and a convolution, with the weights' values in f32 too.
std::vector<KernelCase> bf16_cases() {
  Dice dice(9);
  const auto inputs = [&](const Extents& data, const Extents& weights) {
    return std::vector{dice.real(data), convert(unit_weights(dice, weights), ElementType::BF16),
                       dice.real({weights[0]})};
  };
  const FusedLayer rectified{.epilogue = {{{.activation = {Activation::Kind::Relu}}}}};
  const Tolerance coarse{1e-2, 1e-2};
  return {{FusedMatMul{rectified, true}, inputs({21, 70}, {50, 70}), 1, 1, coarse},
          {FusedConv{rectified, {{.pads = {1, 1, 1, 1}}}, true},
           inputs({1, 12, 12, 32}, {48, 32, 3, 3}), 1, 1, coarse},
          {FusedConv{rectified, {{.strides = {2, 2}}}, true}, inputs({2, 9, 9, 17}, {20, 17, 1, 1}),
           1, 1, coarse}};
}

TEST(Bf16, RunsInOneDnnOrInFloat) {
  for (const KernelCase& test : bf16_cases()) {
    EXPECT_TRUE(kernel_matches_reference(test, machine().has_bf16 ? "" : "vector"));
  }
}

TEST(Bf16, OneDnnRoundsTheData) {
  if (machine().lanes < 16)
    GTEST_SKIP() << "oneDNN imitates bf16 only in convolutions, and with AVX-512";
  const std::vector<KernelEntry> table{{{"FusedConv", "FusedMatMul"},
                                        KernelFamily::OneDnn,
                                        {ElementType::F32},
                                        onednn::prepare_bf16_layer}};
  for (const KernelCase& test : bf16_cases()) {
    if (test.op.is<FusedMatMul>() && !machine().has_bf16) continue;
    std::vector<Tensor> rounded = test.inputs;
    rounded[0] = convert(convert(rounded[0], ElementType::BF16), ElementType::F32);
    EXPECT_TRUE(is_close(run_node(test.op, test.inputs, {.threads = 2, .kernel_table = &table}),
                         evaluate(test.op, rounded), kSummed));
  }
}

}  // namespace
}  // namespace ingot::test

#include "ir/ops/fused/layers.h"
#include "runtime/cpu/machine.h"
#include "tests/runtime/dice.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

using Kind = EpilogueStep::Kind;

/// Rows, depth and channels: one row, odd edges, several stretches, several blocks of rows.
constexpr auto kSizes = std::to_array<std::array<std::int64_t, 3>>(
    {{1, 64, 200}, {7, 4, 1}, {13, 36, 81}, {20, 1100, 150}, {101, 24, 70}, {530, 12, 65}});

/// A random part of what follows a transformer's products.
KernelCase transformer_layer(Dice& dice, const std::array<std::int64_t, 3>& size, bool quantized) {
  const auto [rows, depth, channels] = size;
  FusedMatMul op{.transposed_weights = dice.flip()};
  const Extents weights =
      op.transposed_weights ? Extents{channels, depth} : Extents{depth, channels};
  std::vector<Tensor> inputs = dice.layer_inputs({rows, depth}, weights, channels, quantized);
  const auto append = [&](Kind kind, const Extents& shape) {
    op.epilogue.steps.push_back({kind});
    inputs.push_back(dice.real(shape));
  };
  if (quantized) op.input = dice.quantization();
  if (quantized && dice.flip()) {
    inputs[FusedMatMul::kBias] = Tensor();
    append(Kind::Multiply, {rows, 1});
    append(Kind::Add, {channels});
  }
  if (dice.flip()) op.epilogue.steps.push_back({.activation = {Activation::Kind::Gelu}});
  if (dice.flip()) append(Kind::Add, {rows, channels});
  if (quantized && dice.flip()) op.epilogue.output = dice.quantization();
  return {.op = op, .inputs = inputs, .tolerance = kSummed, .code_steps = 1};
}

TEST(MatMulKernels, Float) {
  Dice dice(1);
  for (const auto& size : kSizes) {
    for (int trial = 0; trial < 4; ++trial) {
      EXPECT_TRUE(kernel_matches_reference(transformer_layer(dice, size, false), "vector:matmul"));
    }
  }
}

TEST(MatMulKernels, RowsOfPaddingAreZeroAndTheOthersRight) {
  Dice dice(3);
  for (const auto& [rows, depth, channels] : kSizes) {
    const Tensor x = dice.real({rows, depth});
    const Tensor weights = dice.real({depth, channels});
    Tensor padding = Tensor::zeros(ElementType::Bool, {rows, 1});
    Tensor wanted = evaluate(FusedMatMul{}, {x, weights});
    bool is_padding = dice.flip();
    for (std::int64_t row = 0; row < rows; ++row) {
      is_padding = is_padding != (dice.between(0, 6) == 0);
      padding.mutable_values<bool>()[row] = is_padding;
      if (is_padding) std::fill_n(&wanted.mutable_values<float>()[row * channels], channels, 0.0F);
    }
    Graph graph;
    graph.add_output("y", graph.add(FusedMatMul{.has_padding = true},
                                    {graph.add_input("x", Type::of(x)), graph.add_constant(weights),
                                     nullptr, nullptr, nullptr, graph.add_constant(padding)}));
    const auto program = std::make_shared<const Program>(Model{std::move(graph)});
    for (const int threads : {1, 2, 7})
      EXPECT_TRUE(is_close(Session(program, {threads}).run({{"x", x}})[0], wanted, kSummed));
  }
}

TEST(MatMulKernels, Int8NeverFallsToTheReference) {
  const std::string_view other = machine().has_vnni() ? "onednn" : "vector";
  const std::string_view kernel = machine().prefers_vnni() ? "matmul_vnni" : other;
  Dice dice(2);
  for (const auto& size : kSizes) {
    for (int trial = 0; trial < 8; ++trial) {
      EXPECT_TRUE(kernel_matches_reference(transformer_layer(dice, size, true), kernel));
    }
  }
}

}  // namespace
}  // namespace ingot::test

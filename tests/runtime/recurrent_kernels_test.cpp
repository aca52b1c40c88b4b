#include <random>

#include "ir/ops/recurrent/recurrent.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

struct Sizes {
  std::int64_t steps;
  std::int64_t batch;
  std::int64_t features;
  std::int64_t hidden;
};

/// Each option and optional input is chosen by the seed.
template <CellKind Kind>
KernelCase random_layer(const Sizes& sizes, unsigned seed) {
  std::mt19937 random(seed);
  const auto flip = [&] { return random() % 2 == 0; };
  const auto [steps, batch, features, hidden] = sizes;
  Recurrent<Kind> op;
  op.direction = static_cast<Direction>(random() % 3);
  op.layout = flip();
  op.linear_before_reset = Kind == CellKind::GRU && flip();
  op.input_forget = Kind == CellKind::LSTM && flip();
  if (flip()) op.clip = 0.7F;
  const std::int64_t directions = op.direction_count();
  if (flip()) {
    const std::array names{"Sigmoid", "Tanh", "HardSigmoid", "Relu"};
    op.activations.emplace(op.gate_functions(Kind, 0).size() * directions);
    for (std::string& name : *op.activations) name = names[random() % names.size()];
  }

  const auto values = [&](const Extents& shape, double bound = 1) {
    return random_tensor(shape, random(), -bound, bound);
  };
  const auto maybe = [&](const Tensor& tensor) { return flip() ? tensor : Tensor(); };
  const std::int64_t rows = gate_count(Kind) * hidden;
  const Extents state =
      op.layout ? Extents{batch, directions, hidden} : Extents{directions, batch, hidden};
  std::vector<Tensor> inputs{
      values(op.layout ? Extents{batch, steps, features} : Extents{steps, batch, features}),
      values({directions, rows, features}, 0.3),
      values({directions, rows, hidden}, 1.0 / hidden),
      maybe(values({directions, 2 * rows}, 0.3)),
      maybe(random_tensor({batch}, random(), 0, steps, ElementType::I32)),
      maybe(values(state))};
  if (Kind == CellKind::LSTM) {
    inputs.push_back(maybe(values(state)));
    inputs.push_back(maybe(values({directions, 3 * hidden}, 0.1)));
  }
  return {op, inputs, flip() ? 1 : inputs.size(), 1 + (random() % op.kSignature.outputs.most)};
}

TEST(RecurrentKernel, MatchesTheReferenceWithEveryOption) {
  unsigned seed = 0;
  for (const Sizes& sizes :
       std::vector<Sizes>{{1, 1, 1, 1}, {4, 2, 3, 4}, {3, 7, 8, 16}, {4, 9, 20, 37}}) {
    for (int i = 0; i < 10; ++i) {
      EXPECT_TRUE(kernel_matches_reference(random_layer<CellKind::RNN>(sizes, ++seed), "vector"));
      EXPECT_TRUE(kernel_matches_reference(random_layer<CellKind::GRU>(sizes, ++seed), "vector"));
      EXPECT_TRUE(kernel_matches_reference(random_layer<CellKind::LSTM>(sizes, ++seed), "vector"));
    }
  }
}

TEST(RecurrentKernel, SharesTheStepsOfOneWideSequenceAmongThreads) {
  const auto weights = [](std::int64_t depth) {
    return random_tensor({1, 1200, depth}, 2, -0.1, 0.1);
  };
  const Tensor x = random_tensor({2, 1, 5}, 1);
  EXPECT_TRUE(kernel_matches_reference({LSTM{}, {x, weights(5), weights(300)}}, "vector"));
  EXPECT_TRUE(kernel_matches_reference({GRU{}, {x, weights(5), weights(400)}}, "vector"));
}

TEST(RecurrentKernel, SaturatesItsGates) {
  const Tensor x = floats({4, 1, 1}, {1e30F, 200, -200, -1e30F});
  const Tensor ones = floats({1, 4, 1}, {1, 1, 1, 1});
  EXPECT_TRUE(kernel_matches_reference({LSTM{}, {x, ones, ones}}, "vector"));
}

TEST(RecurrentKernel, LeavesRareActivationsToTheReference) {
  RNN op;
  op.activations.emplace(1, "Softsign");
  const Tensor one = floats({1, 1, 1}, {1});
  EXPECT_TRUE(kernel_matches_reference({op, {one, one, one}}, "reference"));
}

}  // namespace
}  // namespace ingot::test

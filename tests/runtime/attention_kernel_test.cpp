#include <cfloat>
#include <cmath>
#include <random>

#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/require_size.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

using Kind = ScoreStep::Kind;

/// Two heads of size one, one query, and keys whose scores are 0 and ln 3: weights 1/4 and 3/4.
TEST(FusedAttention, AppendsToTheCacheAndWeighsTheValues) {
  FusedAttention op{.output_layout = HeadLayout::Joined, .scale = std::log(3.0F)};
  for (std::int64_t slot = 0; slot < 3; ++slot) {
    op.views[slot] = {HeadLayout::Joined, 2, 1, 2 * slot, 1};
  }
  const Tensor all = floats({1, 1, 6}, {1, -1, 1, 1, 8, 40});
  const std::vector<Datum> out = evaluate_all(
      op, {all, all, all, floats({1, 2, 1, 1}, {0, 0}), floats({1, 2, 1, 1}, {4, 80})}, 3);
  EXPECT_TRUE(is_close(out[0], floats({1, 1, 2}, {7, 70})));
  EXPECT_TRUE(is_close(out[1], floats({1, 2, 2, 1}, {0, 1, 0, 1})));
  EXPECT_TRUE(is_close(out[2], floats({1, 2, 2, 1}, {4, 8, 80, 40})));
}

TEST(FusedAttention, FullyMaskedRowsAreNaNOrZeroOrUniform) {
  const Tensor x = floats({1, 1, 2, 1}, {1, 3});
  const std::vector<Tensor> inputs{
      x, x, x, {}, {}, floats({2, 2}, {-INFINITY, -INFINITY, -FLT_MAX, -FLT_MAX})};
  for (const bool zeros : {false, true}) {
    const FusedAttention op{.steps = {{Kind::Add}}, .zero_nan_weights = zeros};
    EXPECT_TRUE(is_close(evaluate(op, inputs), floats({1, 1, 2, 1}, {zeros ? 0 : NAN, 2})));
    EXPECT_TRUE(kernel_matches_reference({op, inputs}, "vector"));
  }
}

TEST(FusedAttention, RefusesWhatDoesNotFit) {
  const auto refuses = [](const FusedAttention& op, const std::vector<Tensor>& inputs,
                          std::string_view part) {
    return raises(ErrorKind::Invalid, part, [&] { evaluate(op, inputs); });
  };
  const Tensor x = random_tensor({3, 3, 2, 4}, 1);
  const Tensor flat = random_tensor({1, 2, 12}, 1);
  EXPECT_TRUE(refuses({}, {x, random_tensor({1, 2, 2, 4}, 1), x}, "cannot serve"));
  EXPECT_TRUE(refuses({}, {x, x, random_tensor({2, 3, 2, 4}, 1)}, "batch of 2"));
  EXPECT_TRUE(refuses({}, {x, x, random_tensor({1, 3, 5, 4}, 1)}, "numbers of keys"));
  EXPECT_TRUE(refuses({}, {x, x, x, x, x}, "three outputs"));
  EXPECT_TRUE(refuses({.steps = {{Kind::Add}}}, {x, x, x, {}, {}, random_tensor({2, 1, 1, 2}, 1)},
                      "does not broadcast"));
  EXPECT_TRUE(refuses({.views = {{{HeadLayout::Joined, 3, 4, 1, 4}}}}, {flat, x, x}, "13 columns"));
}

TEST(RequireSize, PassesEqualSizesOnly) {
  const Tensor x = random_tensor({2, 3}, 1);
  EXPECT_TRUE(is_close(evaluate(RequireSize{1, 0}, {x, random_tensor({3}, 1)}), x));
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "are 3 and 2", [&] { evaluate(RequireSize{1, 0}, {x, x}); }));
}

class RandomAttention {
 public:
  explicit RandomAttention(unsigned seed) : random_(seed) {}

  KernelCase make() {
    const std::int64_t batch = pick({1, 2});
    const std::int64_t heads = pick({1, 2, 4});
    const std::int64_t queries = pick({1, 2, 3, 4, 7, 13, 53});
    const std::int64_t fresh = pick({1, 5, 16, 33, 70, 131});
    const Extents key{pick({1, batch}), pick({1, (heads + 1) / 2, heads}), fresh,
                      pick({1, 6, 16, 70})};
    const Extents value{key[0], key[1], fresh, pick({1, 5, 16, 48, 70})};
    op_ = {.output_layout = layout(), .scale = 0.5F, .causal = coin(), .zero_nan_weights = coin()};
    std::vector inputs{operand(0, {batch, heads, queries, key[3]}), operand(1, key),
                       operand(2, value)};

    const bool has_cache = coin();
    const std::int64_t past = has_cache ? pick({0, 1, 9}) : 0;
    inputs.resize(FusedAttention::kFirstOperand);
    if (past > 0 || (has_cache && coin())) {
      inputs[FusedAttention::kPastKey] = random_tensor({key[0], key[1], past, key[3]}, random_());
      inputs[FusedAttention::kPastValue] =
          random_tensor({key[0], key[1], past, value[3]}, random_());
    }
    for (std::int64_t steps = pick({0, 1, 2, 3}); steps > 0; --steps) {
      add_step({batch, heads, queries, past + fresh}, inputs);
    }
    if (pick({0, 1, 2}) == 0) {
      op_.hides_rows = true;
      const Extents rows{pick({1, batch}), pick({1, heads}), pick({1, queries}), 1};
      inputs.push_back(random_tensor(rows, random_(), 0, 1, ElementType::Bool));
    }
    if (pick({0, 1, 2}) == 0) op_.output = Quantization{0.004F, 100};
    return {.op = op_,
            .inputs = inputs,
            .fed_inputs = 3,
            .output_count = has_cache ? 3U : 1U,
            .code_steps = 1};
  }

 private:
  std::int64_t pick(const Extents& choices) { return choices[random_() % choices.size()]; }
  bool coin() { return pick({0, 1}) == 1; }
  HeadLayout layout() { return static_cast<HeadLayout>(pick({0, 1, 2, 3})); }

  Tensor operand(std::size_t slot, const Extents& heads) {
    const HeadView& view =
        op_.views[slot] = {layout(), heads[1], heads[3], pick({0, 3}), heads[3] + pick({0, 2})};
    Extents shape = *to_extents(stored_dims(view.layout, to_dims(heads)));
    if (has_columns(view.layout)) shape.back() = view.offset + (view.heads * view.stride);
    return random_tensor(shape, random_());
  }

  void add_step(Extents scores, std::vector<Tensor>& inputs) {
    const ScoreStep step{static_cast<Kind>(pick({0, 1, 2, 3, 4, 5, 6})), coin() ? -INFINITY : -3};
    op_.steps.push_back(step);
    if (!step.has_operand()) return;
    for (std::int64_t& size : scores) size = pick({1, size, size});
    scores.erase(scores.begin(), scores.begin() + pick({0, 0, 1, 2, 4}));
    inputs.push_back(step.is_boolean() ? random_tensor(scores, random_(), 0, 1, ElementType::Bool)
                                       : random_tensor(scores, random_(), 0.5, 2));
  }

  std::mt19937 random_;
  FusedAttention op_;
};

TEST(FusedAttention, KernelMatchesTheReference) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    EXPECT_TRUE(kernel_matches_reference(RandomAttention(seed).make(), "vector")) << seed;
  }
}

}  // namespace
}  // namespace ingot::test

#include <cmath>

#include "compare/judge.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Fidelity measure(const Datum& reference, const Datum& candidate) {
  FidelityMeter meter;
  meter.add(reference, candidate);
  return meter.result();
}

OutputVerdict verdict_of(Standard standard, const Datum& reference, const Datum& candidate) {
  Graph graph;
  graph.add_output("logits", graph.add_input("x", Type::of(reference.tensor())));
  Judge judge(graph, {standard});
  judge.add({&reference, 1}, {&candidate, 1});
  return judge.verdicts().front();
}

bool passes(Standard standard, const Tensor& reference, const Tensor& candidate) {
  return verdict_of(standard, reference, candidate).failures.empty();
}

/// Rows of two scores, of which the first `flipped` have the second on top.
Tensor close_calls(std::int64_t rows, std::int64_t flipped) {
  std::vector<float> scores;
  for (std::int64_t row = 0; row < rows; ++row) {
    scores.insert(scores.end(),
                  {row % 2 * 9.0F, (row % 2 * 9.0F) + (row < flipped ? 0.1F : -0.2F)});
  }
  return floats({rows, 2}, scores);
}

TEST(Fidelity, PoolsOverSamples) {
  FidelityMeter meter;
  meter.add(floats({2}, {6, 0}), floats({2}, {6, 1}));
  meter.add(floats({1}, {8}), floats({1}, {8}));
  EXPECT_DOUBLE_EQ(meter.result().sqnr_db, 20);
  EXPECT_DOUBLE_EQ(meter.result().max_abs_error, 1);
  EXPECT_DOUBLE_EQ(meter.result().cosine, 10 / std::sqrt(101.0));
}

TEST(Fidelity, AMaskHidesNoError) {
  EXPECT_DOUBLE_EQ(measure(floats({2}, {-3.4e38F, 10}), floats({2}, {-3.4e38F, 11})).sqnr_db, 20);
  EXPECT_FALSE(
      passes(Standard::StoredDeep, floats({2}, {-3.4e38F, 10}), floats({2}, {-3.4e38F, 11})));
  EXPECT_FALSE(passes(Standard::Int8, floats({2}, {-3.4e38F, 10}), floats({2}, {0, 10})));
}

TEST(Fidelity, HugeDoublesDoNotOverflow) {
  EXPECT_NEAR(measure(Tensor::scalar(1e200), Tensor::scalar(1.1e200)).sqnr_db, 20, 1e-9);
}

TEST(Fidelity, AReferenceOfZerosHasTheLowestSqnr) {
  EXPECT_EQ(measure(floats({1}, {0}), floats({1}, {1})).sqnr_db, -kExactSqnr);
}

TEST(Fidelity, EitherSideOfATieAgrees) {
  EXPECT_EQ(verdict_of(Standard::Int8, floats({2, 2}, {1, 1, 2, 1}), floats({2, 2}, {0, 1, 0, 1}))
                .fidelity.agreement(),
            0.5);
}

TEST(Fidelity, SequencesOfOtherLengthsDiffer) {
  const Sequence one{ElementType::F32, {floats({}, {1})}};
  EXPECT_TRUE(measure(one, one).mismatch.empty());
  EXPECT_FALSE(measure(one, Sequence{ElementType::F32}).mismatch.empty());
  EXPECT_FALSE(measure(one, Datum()).mismatch.empty());
}

TEST(Verdict, Int8AllowsForTheNumberOfSamples) {
  EXPECT_TRUE(passes(Standard::Int8, close_calls(1000, 0), close_calls(1000, 50)));
  EXPECT_FALSE(passes(Standard::Int8, close_calls(1000, 0), close_calls(1000, 100)));
  EXPECT_TRUE(passes(Standard::Int8, close_calls(10, 0), close_calls(10, 1)));
}

TEST(Verdict, Int8TakesTwentyOneDecibelsButNotNineteen) {
  EXPECT_TRUE(passes(Standard::Int8, floats({1}, {100}), floats({1}, {109})));
  EXPECT_FALSE(passes(Standard::Int8, floats({1}, {100}), floats({1}, {111})));
}

TEST(Verdict, Fp32JudgesTinyOutputsToo) {
  EXPECT_TRUE(passes(Standard::Fp32, floats({1}, {1e-20F}), floats({1}, {1.001e-20F})));
  EXPECT_FALSE(passes(Standard::Fp32, floats({1}, {1e-20F}), floats({1}, {2e-20F})));
  EXPECT_TRUE(passes(Standard::Fp32, floats({1}, {1e-38F}), floats({1}, {0})));
}

TEST(Verdict, Fp32FindsOneWrongElementAmongMany) {
  const Tensor ones = floats({1000000}, std::vector<float>(1000000, 1));
  Tensor spoiled = ones.clone();
  spoiled.mutable_values<float>()[7] = 1.01F;
  EXPECT_FALSE(passes(Standard::Fp32, ones, spoiled));
}

}  // namespace
}  // namespace ingot::test

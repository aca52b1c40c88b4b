#include <cmath>

#include "ir/ops/linear/det.h"
#include "ir/ops/linear/einsum.h"
#include "ir/ops/linear/matmul.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Tensor longs(Extents shape, const std::vector<std::int64_t>& values) {
  return Tensor::of(std::move(shape), values);
}

Tensor zeros(Extents shape) { return Tensor::zeros(ElementType::F32, std::move(shape)); }

TEST(MatMul, DropsTheAxesOfVectors) {
  const Tensor vector = floats({2}, {1, 10});
  const Tensor stack = floats({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(evaluate(MatMul{}, {vector, vector}), floats({}, {101}));
  EXPECT_EQ(evaluate(MatMul{}, {vector, stack}), floats({2, 2}, {31, 42, 75, 86}));
  EXPECT_EQ(evaluate(MatMul{}, {stack, vector}), floats({2, 2}, {21, 43, 65, 87}));
}

TEST(MatMul, BroadcastsBothBatches) {
  EXPECT_EQ(evaluate(MatMul{}, {floats({2, 1, 1, 1}, {1, 2}), floats({3, 1, 1}, {3, 4, 5})}),
            floats({2, 3, 1, 1}, {3, 4, 5, 6, 8, 10}));
}

TEST(MatMul, SumsNothingToZero) {
  EXPECT_EQ(evaluate(MatMul{}, {zeros({2, 0}), zeros({0, 3})}), zeros({2, 3}));
  EXPECT_EQ(evaluate(MatMul{}, {zeros({0, 2}), zeros({2, 3})}), zeros({0, 3}));
}

TEST(MatMul, KeepsSmallTermsBesideLargeOnes) {
  EXPECT_EQ(evaluate(MatMul{}, {floats({3}, {1e8F, 1, -1e8F}), floats({3}, {1, 1, 1})}),
            floats({}, {1}));
}

TEST(MatMul, KeepsInt64ExactAndWrapsInt32) {
  constexpr std::int64_t kBeyondDouble = (std::int64_t{1} << 60) + 1;
  EXPECT_EQ(evaluate(MatMul{}, {integers({kBeyondDouble, -2}), integers({1, 3})}),
            longs({}, {kBeyondDouble - 6}));
  const Tensor big = Tensor::vector<std::int32_t>({65537});
  EXPECT_EQ(evaluate(MatMul{}, {big, big}), Tensor::scalar<std::int32_t>(131073));
}

TEST(MatMul, KeepsSymbolicSizesAndCountsProducts) {
  const Dim batch = Dim::symbol("batch");
  const Type a{ElementType::F32, Dims{batch, 5, 3}};
  const Type b{ElementType::F32, Dims{3, 7}};
  const Operands in({{&a}, {&b}}, 1);
  EXPECT_EQ(MatMul{}.infer(in)[0].shape, (Dims{batch, 5, 7}));
  EXPECT_EQ(MatMul{}.multiply_adds(in), batch * 105);
}

TEST(MatMul, RefusesOperandsThatDoNotFit) {
  EXPECT_TRUE(raises(ErrorKind::Invalid, "inner sizes",
                     [] { evaluate(MatMul{}, {zeros({2, 3}), zeros({2, 3})}); }));
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "scalar", [] { evaluate(MatMul{}, {zeros({}), zeros({1})}); }));
}

TEST(Gemm, ScalesIntegers) {
  constexpr std::int64_t kBeyondDouble = (std::int64_t{1} << 60) + 1;
  EXPECT_EQ(evaluate(Gemm{.alpha = -1, .beta = 2},
                     {longs({1, 1}, {kBeyondDouble}), longs({1, 1}, {1}), longs({}, {3})}),
            longs({1, 1}, {6 - kBeyondDouble}));
  EXPECT_EQ(evaluate(Gemm{.alpha = 0.5F}, {longs({1, 1}, {-4}), longs({1, 1}, {3})}),
            longs({1, 1}, {-6}));
}

TEST(Gemm, DoesNotReadCWithoutBeta) {
  EXPECT_EQ(
      evaluate(Gemm{.beta = 0}, {floats({1, 1}, {2}), floats({1, 1}, {3}), floats({}, {NAN})}),
      floats({1, 1}, {6}));
}

TEST(Gemm, RefusesACThatWouldGrowTheProduct) {
  EXPECT_TRUE(raises(ErrorKind::Invalid, "does not broadcast",
                     [] { evaluate(Gemm{}, {zeros({1, 2}), zeros({2, 3}), zeros({4, 3})}); }));
}

TEST(Einsum, FollowsNumPy) {
  const Tensor matrix = floats({2, 2}, {1, 2, 3, 4});
  const Tensor vector = floats({2}, {1, 10});
  const auto einsum = [](const char* equation, const std::vector<Tensor>& inputs) {
    return evaluate(Einsum{equation}, inputs);
  };
  EXPECT_EQ(einsum("ii", {matrix}), floats({}, {5}));
  EXPECT_EQ(einsum("ba", {matrix}), floats({2, 2}, {1, 3, 2, 4}));
  EXPECT_EQ(einsum("aB", {matrix}), floats({2, 2}, {1, 3, 2, 4}));
  EXPECT_EQ(einsum("i, ij, j", {vector, matrix, vector}), floats({}, {451}));
  EXPECT_EQ(einsum("i...,i", {matrix, vector}), floats({2}, {31, 42}));
  EXPECT_EQ(einsum("...,...->...", {matrix, vector}), floats({2, 2}, {1, 20, 3, 40}));
  EXPECT_EQ(einsum("ij,j->i", {matrix, floats({1}, {2})}), floats({2}, {6, 14}));
  EXPECT_EQ(einsum(",", {floats({}, {2}), floats({}, {3})}), floats({}, {6}));
  EXPECT_EQ(einsum("ij->i", {zeros({2, 0})}), zeros({2}));
  EXPECT_EQ(einsum("i,i", {integers({-3, 1}), integers({5, 2})}), longs({}, {-13}));
}

TEST(Einsum, RefusesBadEquations) {
  for (const auto& [equation, reason] :
       std::vector<std::pair<std::string, std::string>>{{"ij", "1 term"},
                                                        {"i,jk", "does not fit"},
                                                        {"ijk...,ij", "does not fit"},
                                                        {"i1,ij", "only letters"},
                                                        {"......,ij", "one ellipsis"},
                                                        {"ij,ij->k", "letter k"},
                                                        {"ij,ij->ii", "letter i"},
                                                        {"ij,ij->i->j", "only letters"},
                                                        {"ii,ij", "diagonal"},
                                                        {"ij,jk", "has the size 2"}}) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, reason, [&] {
      evaluate(Einsum{equation}, {zeros({2, 3}), zeros({2, 3})});
    })) << equation;
  }
}

TEST(Det, PivotsAndCopesWithEdges) {
  EXPECT_TRUE(is_close(evaluate(Det{}, {floats({3, 2, 2}, {0, 2, 3, 0, 1, 2, 2, 4, 0, NAN, 0, 1})}),
                       floats({3}, {-6, 0, NAN})));
  EXPECT_EQ(evaluate(Det{}, {zeros({2, 0, 0})}), floats({2}, {1, 1}));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "square", [] { evaluate(Det{}, {zeros({2, 3})}); }));
}

}  // namespace
}  // namespace ingot::test

// Products with one-hot vectors, and work that moves into a table.
#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/one_hot.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/cast.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

using enum ElementType;

class Lookups : public RewriteTest {
 protected:
  Value* indices(const Extents& shape, const Extents& values, ElementType type = I64) {
    Value* value = input("x", shape, {0}, type);
    feed.back() = convert(Tensor::of(shape, values), type);
    return value;
  }
  Value* compared(Value* x, const Extents& classes) {
    Value* numbers = constant(convert(Tensor::vector(classes), x->type.element));
    return add(Cast{.to = F32}, {add(Equal{}, {x, numbers})});
  }
  Value* one_hot(Value* x, float off = 0, std::int64_t axis = -1) {
    return add(OneHot{.axis = axis}, {x, list({3}), constant(floats({2}, {off, 1}))});
  }

  /// In a table of three rows, and outside it on both sides.
  const Extents some{-5, -4, -3, -1, 0, 1, 2, 3, 9};
};

TEST_F(Lookups, AComparisonWithEachClassTakesItsBiasAndActivationAlong) {
  Value* vectors = compared(indices({3, 3, 1}, some, I32), {0, 1, 2});
  Value* product = add(MatMul{}, {vectors, weights({3, 5})});
  output(add(Tanh{}, {add(Add{}, {product, weights({1, 1, 5})})}));
  EXPECT_EQ(simplified(), R"(
%1 = Squeeze(x, i64[1])
%2 = Clip(%1, i32[], i32[])
%3 = Gather(f32[4, 5], %2)
return y=%3
)");
}

TEST_F(Lookups, OneHotCountsNegativeIndicesFromTheEnd) {
  output(add(MatMul{}, {one_hot(indices({9}, some)), weights({3, 5})}));
  EXPECT_EQ(simplified(), R"(
%1 = Less(x, i64[])
%2 = Where(%1, i64[], i64[])
%3 = Add(x, %2)
%4 = Clip(%3, i64[], i64[])
%5 = Gather(f32[4, 5], %4)
return y=%5
)");
}

TEST_F(Lookups, OtherProductsStay) {
  Value* x = indices({3, 3}, some);
  output(add(MatMul{}, {compared(x, {0, 1, 2}), weights({3, 5})}));
  output(add(MatMul{}, {one_hot(x, /*off=*/0.5F), weights({3, 5})}));
  output(add(MatMul{}, {one_hot(x, 0, /*axis=*/1), weights({3, 5})}));
  output(add(MatMul{}, {one_hot(x), constant(floats({3, 1}, {1, INFINITY, 2}))}));
  EXPECT_EQ(simplified().find("Gather"), std::string::npos);
}

TEST_F(Lookups, ClassesInAnotherOrderStay) {
  output(add(MatMul{}, {compared(indices({9, 1}, some), {0, 2, 1}), weights({3, 5})}));
  EXPECT_EQ(simplified().find("Gather"), std::string::npos);
}

TEST_F(Lookups, AnOperandThatVariesWithThePositionStays) {
  Value* rows = add(Gather{}, {weights({3, 5}), indices({1, 3}, {2, 0, 2})});
  output(add(Add{}, {rows, weights({3, 5})}));
  EXPECT_EQ(simplified(), "\n%1 = Gather(f32[3, 5], x)\n%2 = Add(%1, f32[3, 5])\nreturn y=%2\n");
}

}  // namespace
}  // namespace ingot::test

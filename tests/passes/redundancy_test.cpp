// Duplicates, nodes that change nothing, and chains that compute sizes.
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/random/random.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/vision/resize.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class Redundancy : public RewriteTest {
 protected:
  /// One size as a vector, the way that PyTorch writes it.
  Value* size_of(Value* x, std::int64_t axis) {
    Value* size = add(Gather{}, {add(Shape{}, {x}), constant(Tensor::scalar(axis))});
    return add(Unsqueeze{}, {size, list({0})});
  }
};

TEST_F(Redundancy, EqualNodesOnEqualConstantsAreOne) {
  Value* x = input("x", {2});
  output(add(Tanh{}, {add(Mul{}, {x, number(3)})}));
  output(add(Tanh{}, {add(Mul{}, {number(3), x})}));
  EXPECT_EQ(simplified(), "\n%1 = Mul(x, f32[])\n%2 = Tanh(%1)\nreturn y=%2, y1=%2\n");
  EXPECT_EQ(result.nodes().front().origins, (std::vector<std::string>{"n1", "n3"}));
}

TEST_F(Redundancy, OtherAttributesOrOperandOrderKeepNodesApart) {
  Value* x = input("x", {2});
  Value* z = input("z", {2});
  output(add(Elu{.alpha = 1}, {x}));
  output(add(Elu{.alpha = 1.0000001F}, {x}));
  output(add(Sub{}, {x, z}));
  output(add(Sub{}, {z, x}));
  simplified();
  EXPECT_EQ(result.nodes().size(), 4U);
}

TEST_F(Redundancy, RandomNodesAreNeverMerged) {
  Value* x = input("x", {2});
  output(add(RandomUniformLike{}, {x}));
  output(add(RandomUniformLike{}, {x}));
  simplify(graph);
  EXPECT_EQ(graph.nodes().size(), 2U);
}

TEST_F(Redundancy, NoOpsGo) {
  Value* x = input("x", {2, 3}, {0});
  Value* y = add(Div{}, {add(Add{}, {constant(floats({3}, {0, 0, 0})), x}), number(1)});
  y = add(Slice{}, {y, list({0, 0}), list({INT64_MAX, 3})});
  y = add(Tile{}, {add(Expand{}, {y, add(Shape{}, {x})}), list({1, 1})});
  y = add(Resize{}, {add(Pad{}, {y, list({0, 0, 0, 0})}), nullptr, constant(floats({2}, {1, 1}))});
  y = add(Concat{0}, {constant(floats({0, 3}, {})), y});
  y = add(Gather{1}, {y, list({0, 1, 2})});
  output(add(Where{}, {constant(Tensor::scalar(false)), number(7), y}));
  EXPECT_EQ(simplified(), "\nreturn y=x\n");
}

TEST_F(Redundancy, WhatOnlyLooksLikeANoOpStays) {
  Value* x = input("x", {1, 3}, {0});
  output(add(Add{}, {x, constant(floats({2, 1}, {0, 0}))}));
  output(add(Mul{}, {x, number(1.0000001F)}));
  output(add(Sub{}, {number(0), x}));
  output(add(Slice{}, {x, list({-1}), list({INT64_MIN}), list({1}), list({-1})}));
  output(add(Pad{}, {x, list({0, 1, 0, -1})}));
  output(
      add(Resize{.mode = Interpolation::Linear}, {x, nullptr, constant(floats({2}, {1, 1.25}))}));
  output(add(Gather{1}, {x, list({0, 2, 1})}));
  output(add(Where{}, {constant(Tensor::scalar(true)), x, weights({2, 3})}));
  simplified();
  EXPECT_EQ(result.nodes().size(), 8U);
}

TEST_F(Redundancy, ABillionIsTheEndOnlyOfATensorThatCannotBeThatLong) {
  output(add(Slice{}, {input("x", {1, 32768}, {0}), list({0}), list({1'000'000'000})}));
  output(add(Slice{}, {input("z", {1, 2}, {0}), list({0}), list({1'000'000'000})}));
  EXPECT_EQ(simplified(), "\n%1 = Slice(z, i64[1], i64[1])\nreturn y=x, y1=%1\n");
}

TEST_F(Redundancy, SizesAreReadOnceFromTheFirstTensorThatHasThem) {
  Value* x = input("x", {2, 3, 4}, {0, 1});
  Value* later = add(Tanh{}, {x});
  for (Value* source : {later, add(Sigmoid{}, {later})}) {
    Value* sizes = add(Concat{}, {size_of(source, 0), size_of(source, 1), list({5})});
    output(add(Expand{}, {weights({1}), sizes}));
  }
  EXPECT_EQ(simplified(), R"(
%1 = Shape(x)
%2 = Concat(%1, i64[1])
%3 = Expand(f32[1], %2)
%4 = Expand(f32[1], %2)
return y=%3, y1=%4
)");
}

TEST_F(Redundancy, SizesOfDifferentInputsStayApart) {
  output(size_of(input("x", {2}, {0}), 0));
  output(size_of(input("z", {2}, {0}), 0));
  EXPECT_EQ(simplified(), "\n%1 = Shape(x)\n%2 = Shape(z)\nreturn y=%1, y1=%2\n");
}

TEST_F(Redundancy, AReshapeWithAnOpenSizeCopiesTheOthers) {
  Value* x = input("x", {2, 3, 4}, {0, 1, 2});
  output(add(Reshape{}, {x, add(Concat{}, {size_of(x, 0), list({-1})})}));
  EXPECT_EQ(simplified(), "\n%1 = Reshape(x, i64[2])\nreturn y=%1\n");
}

}  // namespace
}  // namespace ingot::test

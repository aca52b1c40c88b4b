#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/softmax.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class PushSelections : public RewriteTest {
 protected:
  Value* dense(Value* x) { return add(MatMul{}, {x, weights({4, 4})}); }
  Value* token(Value* x, std::int64_t index, std::int64_t axis = 1) {
    return add(Gather{axis}, {x, constant(Tensor::scalar(index))});
  }
  Value* pointwise(Value* x, std::int64_t stride) {
    return add(Conv{{.strides = {stride, stride}}}, {x, weights({2, 2, 1, 1})});
  }
};

TEST_F(PushSelections, AResidualBlockHandlesOneToken) {
  Value* hidden = dense(input("x", {2, 5, 4}, {0, 1}));
  output(token(add(Add{}, {dense(add(Relu{}, {dense(hidden)})), hidden}), 2));
  EXPECT_EQ(optimized(), R"(
%1 = Gather(x, i64[1])
%2 = FusedMatMul(%1, f32[4, 4])
%3 = FusedMatMul(%2, f32[4, 4])
%4 = FusedMatMul(%3, f32[4, 4], _, _, _, %2)
%5 = Squeeze(%4, i64[1])
return y=%5
)");
}

TEST_F(PushSelections, StopsWhereRowsMixOrOthersNeedThem) {
  Value* x = input("x", {2, 4, 4});
  output(token(dense(x), 1, 2));
  output(token(add(Softmax{1}, {dense(x)}), 1));
  Value* shared = dense(x);
  output(token(shared, 1));
  output(shared);
  optimized();
  for (const Node& node : result.nodes()) {
    EXPECT_TRUE(node.op().name() != "FusedMatMul" || node.input(0) == result.inputs()[0].value);
  }
}

TEST_F(PushSelections, AnOperandThatMayBroadcastAllowsOnlyAnEdge) {
  Value* x = input("x", {2, 5, 4}, {1});
  Value* other = input("other", {2, 1, 4}, {1});
  output(token(add(Add{}, {dense(x), other}), 3));
  output(token(add(Add{}, {dense(x), other}), -1));
  EXPECT_EQ(optimized(), R"(
%1 = FusedMatMul(x, f32[4, 4], _, _, _, other)
%2 = Gather(%1, i64[])
%3 = Gather(x, i64[1])
%4 = Gather(other, i64[1])
%5 = FusedMatMul(%3, f32[4, 4], _, _, _, %4)
%6 = Squeeze(%5, i64[1])
return y=%2, y1=%6
)");
}

TEST_F(PushSelections, AStrideMovesIntoTheConvolutionBeforeIt) {
  Value* block = add(Relu{}, {pointwise(conv(input("x", {1, 2, 7, 6}, {2, 3}), 2), 1)});
  output(pointwise(block, 2));
  output(pointwise(block, 2));
  optimized({{"channels-last"}});
  EXPECT_EQ(result.nodes().size(), 4U);
  EXPECT_EQ(result.nodes().front().op().attributes().at("strides"), Attribute(Extents{2, 2}));
}

TEST_F(PushSelections, AStrideStaysIfAnotherReaderNeedsEveryPixel) {
  Value* block = conv(input("x", {1, 2, 6, 6}), 2);
  output(pointwise(block, 2));
  output(pointwise(block, 1));
  optimized({{"channels-last"}});
  EXPECT_EQ(result.nodes().size(), 3U);
  EXPECT_EQ(to_string(result.nodes().front().output()->type), "f32[1, 2, 6, 6]");
}

}  // namespace
}  // namespace ingot::test

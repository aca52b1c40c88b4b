#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/reduction/arg_extreme.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/ops/vision/resize.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class Transposes : public RewriteTest {
 protected:
  Value* last(Value* x) { return add(Transpose{{0, 2, 3, 1}}, {x}); }
  Value* first(Value* x) { return add(Transpose{{0, 3, 1, 2}}, {x}); }
  Value* wrapped_conv(Value* x, std::int64_t maps) { return last(conv(first(x), maps)); }

  std::ptrdiff_t count_left() {
    simplified();
    return std::ranges::count_if(result.nodes(),
                                 [](const Node& node) { return node.op().is<Transpose>(); });
  }
};

TEST_F(Transposes, CancelThroughAResidualBlockWithAGate) {
  Value* stem = add(Relu{}, {wrapped_conv(input("x", {2, 4, 5, 2}, {0}), 3)});
  Value* inner = add(Add{}, {wrapped_conv(stem, 3), weights({3})});
  Value* gate = add(Sigmoid{}, {wrapped_conv(add(ReduceMean{}, {inner, list({1, 2})}), 3)});
  Value* sum = add(Add{}, {add(Mul{}, {inner, gate}), stem});
  output(add(ReduceMax{.keepdims = false}, {sum, list({1, 2})}));
  EXPECT_EQ(simplified(), R"(
%1 = Transpose(x)
%2 = Conv(%1, f32[3, 2, 3, 3], f32[3])
%3 = Relu(%2)
%4 = Conv(%3, f32[3, 3, 3, 3], f32[3])
%5 = GlobalAveragePool(%4)
%6 = Conv(%5, f32[3, 3, 3, 3], f32[3])
%7 = Sigmoid(%6)
%8 = Mul(%4, %7)
%9 = Add(%8, %3)
%10 = ReduceMax(%9, i64[2])
return y=%10
)");
}

TEST_F(Transposes, CancelThroughOperatorsThatNameAxes) {
  Value* y = last(input("x", {2, 3, 4, 5}, {2}));
  y = add(Pad{PadMode::Edge}, {y, list({0, 1, 0, 2, 0, 0, 3, 1})});
  y = add(Slice{}, {y, list({0, 1}), list({1, 4})});
  y = add(Resize{}, {y, nullptr, constant(floats({4}, {1, 2, 1, 1}))});
  y = add(Tile{}, {add(Softmax{}, {y}), list({1, 1, 2, 1})});
  const Node& split = *add(Split{3, 2}, {y}, 2)->producer();
  y = add(Concat{1}, {split.output(1), split.output(0)});
  y = add(Gather{2}, {y, list({3, 1})});
  output(first(add(ArgMax{1}, {y})));
  EXPECT_EQ(count_left(), 0);
}

TEST_F(Transposes, AReductionThatDropsAnAxisStillPermutesTheRest) {
  Value* y = add(ReduceSum{.keepdims = false}, {last(input("x", {2, 3, 3, 3})), list({1})});
  output(add(Transpose{{0, 2, 1}}, {y}));
  output(y);
  EXPECT_EQ(simplified(), "\n%1 = ReduceSum(x, i64[1])\n%2 = Transpose(%1)\nreturn y=%1, y1=%2\n");
}

TEST_F(Transposes, AnInnerValueThatIsAnOutputKeepsItsOrderAndItsName) {
  Value* inner = add(Tanh{}, {last(input("x", {2, 3, 4, 5}))});
  output(inner);
  output(first(add(Mul{}, {inner, input("gain", {3})})));
  EXPECT_EQ(count_left(), 1);
  std::set<std::string> names;
  for (const Node& node : result.nodes()) names.insert(node.output()->origin.tensor);
  EXPECT_EQ(names.size(), result.nodes().size());
  EXPECT_EQ(result.outputs()[0].value->origin.tensor, "t2");
}

TEST_F(Transposes, AReaderOfTheShapeKeepsNoneAlive) {
  Value* y = add(Tanh{}, {last(input("x", {2, 3, 4, 5}, {1, 2}))});
  output(add(Shape{}, {y}));
  output(first(y));
  EXPECT_EQ(count_left(), 0);
}

TEST_F(Transposes, CancelBetweenOneDimensionalConvolutions) {
  Value* y = input("x", {2, 5, 3}, {0});
  for (int layer = 0; layer < 2; ++layer) {
    y = add(Squeeze{}, {wrapped_conv(add(Unsqueeze{}, {y, list({1})}), 4), list({1})});
    y = add(Relu{}, {add(Add{}, {y, weights({4})})});
  }
  output(add(Add{}, {y, weights({3, 1, 1, 1})}));
  EXPECT_EQ(simplified(), R"(
%1 = Unsqueeze(x, i64[1])
%2 = Transpose(%1)
%3 = Conv(%2, f32[4, 3, 3, 3], f32[4])
%4 = Relu(%3)
%5 = Conv(%4, f32[4, 4, 3, 3], f32[4])
%6 = Relu(%5)
%7 = Transpose(%6)
%8 = Squeeze(%7, i64[1])
%9 = Add(%8, f32[3, 1, 1, 1])
return y=%9
)");
}

TEST_F(Transposes, AGlobalPoolMovesAboveTheSqueezeOfASpatialAxis) {
  output(add(GlobalMaxPool{}, {add(Squeeze{}, {conv(input("x", {2, 3, 5, 1}), 4), list({3})})}));
  output(add(GlobalMaxPool{}, {add(Squeeze{}, {conv(input("z", {1, 3, 5, 2}), 4), list({0})})}));
  EXPECT_EQ(simplified(), R"(
%1 = Conv(x, f32[4, 3, 3, 3], f32[4])
%2 = GlobalMaxPool(%1)
%3 = Squeeze(%2, i64[1])
%4 = Conv(z, f32[4, 3, 3, 3], f32[4])
%5 = Squeeze(%4, i64[1])
%6 = GlobalMaxPool(%5)
return y=%3, y1=%6
)");
}

TEST_F(Transposes, NoneComesBackWithTheChannelsLastLayout) {
  Value* y = add(Pad{PadMode::Reflect},
                 {wrapped_conv(input("x", {1, 4, 5, 2}), 3), list({0, 1, 1, 0, 0, 1, 1, 0})});
  y = add(ReduceMax{}, {add(Slice{}, {y, list({1}), list({3}), list({3})}), list({1})});
  output(wrapped_conv(y, 2));
  EXPECT_EQ(optimized().find("Transpose"), std::string::npos);
}

TEST_F(Transposes, NoneMovesWithoutGain) {
  output(add(Add{}, {last(input("x", {2, 3, 4, 5})), input("z", {2, 4, 5, 3})}));
  EXPECT_EQ(simplified(), "\n%1 = Transpose(x)\n%2 = Add(%1, z)\nreturn y=%2\n");
}

}  // namespace
}  // namespace ingot::test

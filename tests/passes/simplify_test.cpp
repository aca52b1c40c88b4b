#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/identity.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/specialize.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

using Simplify = RewriteTest;

TEST_F(Simplify, FoldsConstantsAndRemovesDeadCode) {
  Value* x = input("x", {2});
  add(Relu{}, {x});
  output(add(Mul{}, {x, add(Add{}, {weights({2}), weights({2})})}));
  EXPECT_EQ(simplified(), "\n%1 = Mul(x, f32[2])\nreturn y=%1\n");
}

TEST_F(Simplify, DoesNotFoldASmallConstantIntoAHugeOne) {
  output(add(Expand{}, {weights({1}), constant(integers({300, 300}))}));
  EXPECT_EQ(simplified(), "\n%1 = Expand(f32[1], i64[2])\nreturn y=%1\n");
}

TEST_F(Simplify, RemovesIdentityAndDropoutButKeepsNames) {
  Value* x = input("x", {2});
  output(add(Identity{}, {x}));
  output(add(Dropout{}, {x}, 2));
  EXPECT_EQ(simplified(), "\nreturn y=x, y1=x\n");
}

TEST_F(Simplify, KeepsADropoutWhoseMaskIsRead) {
  Value* dropped = add(Dropout{}, {input("x", {2})}, 2);
  output(dropped);
  output(dropped->producer()->output(1));
  EXPECT_EQ(simplified(), "\n%1, %2 = Dropout(x)\nreturn y=%1, y1=%2\n");
}

TEST_F(Simplify, FoldsBatchNormalizationWithoutChangingSharedWeights) {
  Value* x = input("x", {1, 2, 4, 4});
  Value* first = conv(x, 3);
  output(batch_norm(first));
  const Node& layer = *first->producer();
  output(add(layer.op(), {input("z", {1, 2, 4, 4}), layer.input(1), layer.input(2)}));
  EXPECT_EQ(simplified(), R"(
%1 = Conv(x, f32[3, 2, 3, 3], f32[3])
%2 = Conv(z, f32[3, 2, 3, 3], f32[3])
return y=%1, y1=%2
)");
  EXPECT_EQ(result.nodes().front().origins, (std::vector<std::string>{"n1", "n2"}));
  EXPECT_EQ(result.nodes().front().output()->origin.tensor, "t2");
}

TEST_F(Simplify, KeepsBatchNormalizationIfItsInputIsAnOutput) {
  Value* inner = conv(input("x", {1, 2, 4, 4}), 3);
  output(batch_norm(inner));
  output(inner);
  simplified();
  EXPECT_EQ(result.nodes().size(), 2U);
  EXPECT_TRUE(declined("'t1' is also needed by the graph's outputs"));
}

TEST_F(Simplify, RedirectsAReaderOfAnInnerValuesShape) {
  Value* inner = conv(input("x", {1, 2, 4, 4}, {0}), 3);
  output(add(Cast{.to = ElementType::I32}, {add(Shape{}, {inner})}));
  output(batch_norm(inner));
  EXPECT_EQ(simplified(), R"(
%1 = Conv(x, f32[3, 2, 3, 3], f32[3])
%2 = Shape(%1)
%3 = Cast(%2)
return y=%3, y1=%1
)");
}

TEST_F(Simplify, FoldsIntoGemmWithAlphaAndBeta) {
  Value* x = input("x", {2, 3});
  Value* product = add(Gemm{0.5F, 3, false, true}, {x, weights({4, 3}), weights({1, 4})});
  output(add(Sub{}, {weights({4}), batch_norm(product)}));
  EXPECT_EQ(simplified(), "\n%1 = Gemm(x, f32[4, 3], f32[4])\nreturn y=%1\n");
}

TEST_F(Simplify, FoldsOnlyAlongTheChannelAxis) {
  // All of these sizes are equal, so only the axes tell the cases apart.
  output(batch_norm(add(MatMul{}, {input("x", {3, 3, 3}), weights({3, 3})})));
  Value* image = input("image", {1, 3, 3, 3});
  output(add(Mul{}, {conv(image, 3), weights({3})}));
  output(add(Mul{}, {conv(image, 3), weights({3, 1, 1})}));
  EXPECT_EQ(simplified(), R"(
%1 = MatMul(x, f32[3, 3])
%2 = BatchNormalization(%1, f32[3], f32[3], f32[3], f32[3])
%3 = Conv(image, f32[3, 3, 3, 3], f32[3])
%4 = Mul(%3, f32[3])
%5 = Conv(image, f32[3, 3, 3, 3], f32[3])
return y=%2, y1=%4, y2=%5
)");
}

TEST_F(Simplify, GivesADynamicReshapeAConstantShape) {
  Value* x = input("x", {2, 3, 4}, {0, 1});
  Value* leading = add(Gather{}, {add(Shape{}, {x}), constant(integers({0, 1}))});
  output(add(Reshape{}, {x, add(Concat{}, {leading, constant(integers({2, 2}))})}));
  EXPECT_EQ(simplified(), "\n%1 = Reshape(x, i64[4])\nreturn y=%1\n");
}

TEST_F(Simplify, KeepsTheShapeThatGivesAnOpenSizeItsMeaning) {
  const Reshape exact{.allowzero = true};
  Value* inner = add(exact, {input("x", {0, 5, 4}), constant(integers({0, 0, 4, 5}))});
  output(add(exact, {inner, constant(integers({0, 0, 4, -1}))}));
  simplified();
  EXPECT_EQ(to_string(result.outputs()[0].value->type), "f32[0, 0, 4, 5]");
}

TEST_F(Simplify, MergesTransposes) {
  Value* x = input("x", {2, 3, 4});
  output(add(Transpose{{1, 2, 0}}, {add(Transpose{{2, 0, 1}}, {x})}));
  output(add(Transpose{{1, 0, 2}}, {add(Transpose{{2, 0, 1}}, {x})}));
  EXPECT_EQ(simplified(), "\n%1 = Transpose(x)\nreturn y=x, y1=%1\n");
}

TEST_F(Simplify, RecognizesAMeanOverTheImageOnly) {
  Value* x = input("x", {1, 2, 3, 3});
  output(add(ReduceMean{.keepdims = false}, {x, constant(integers({-1, -2}))}));
  output(add(ReduceMean{}, {x, constant(integers({1, 2}))}));
  EXPECT_EQ(simplified(), R"(
%1 = GlobalAveragePool(x)
%2 = Flatten(%1)
%3 = ReduceMean(x, i64[2])
return y=%2, y1=%3
)");
}

TEST_F(Simplify, WidensHalfFloatsButKeepsTheModelsOwnRounding) {
  Value* x = input("x", {4}, {}, ElementType::F16);
  Value* wide = add(Cast{.to = ElementType::F32}, {add(Relu{}, {add(Add{}, {x, x})})});
  output(add(Sigmoid{}, {add(Cast{.to = ElementType::F16}, {add(Tanh{}, {wide})})}));
  EXPECT_EQ(simplified({}, {2e-3, 0}), R"(
%1 = Cast(x)
%2 = Add(%1, %1)
%3 = Relu(%2)
%4 = Tanh(%3)
%5 = Cast(%4)
%6 = Cast(%5)
%7 = Sigmoid(%6)
%8 = Cast(%7)
return y=%8
)");
}

TEST_F(Simplify, APassCanBeSwitchedOffByItsName) {
  output(add(Identity{}, {input("x", {2})}));
  EXPECT_EQ(simplified({{"remove-identities", "simplify-reshapes"}}),
            "\n%1 = Identity(x)\nreturn y=%1\n");
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "no pass 'nonesuch'", [&] { simplified({{"nonesuch"}}); }));
}

TEST(Specialize, FixesSizesAndFreezesInitializers) {
  Graph graph;
  Value* x =
      graph.add_input("x", {ElementType::F32, Dims{input_symbol("x", 0)}}, std::nullopt, {"n"});
  Value* gain = graph.add_input("gain", {ElementType::F32, Dims{}}, Tensor::scalar(2.0F));
  graph.add_output("y", graph.add(Mul{}, {x, gain}));
  const auto refuses = [&](const Specialization& request, std::string_view part) {
    Graph copy = graph.clone();
    return raises(ErrorKind::Invalid, part, [&] { specialize(copy, request); });
  };
  EXPECT_TRUE(refuses({.shapes = {{"x", {1, 2}}}}, "cannot have the shape [1, 2]"));
  EXPECT_TRUE(refuses({.dims = {{"m", 1}}}, "no input has a dimension 'm'"));
  EXPECT_TRUE(refuses({.kept_inputs = {"bias"}}, "no input 'bias'"));

  Graph kept = graph.clone();
  EXPECT_TRUE(specialize(kept, {.kept_inputs = {"gain"}}).empty());
  EXPECT_EQ(specialize(graph, {.dims = {{"n", 5}}}).at("gain"), Tensor::scalar(2.0F));
  EXPECT_EQ(graph.inputs().size(), 1U);
  EXPECT_EQ(to_string(graph.outputs()[0].value->type), "f32[5]");
}

}  // namespace
}  // namespace ingot::test

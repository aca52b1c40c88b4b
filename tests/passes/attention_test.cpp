#include "ir/ops/fused/attention.h"

#include <cmath>

#include "ir/graph_text.h"
#include "ir/interpreter.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

/// Layers with a batch of 2, 5 tokens, and 3 heads of size 4.
class Attention : public RewriteTest {
 protected:
  Value* reshape(Value* x, const Extents& shape) { return add(Reshape{}, {x, list(shape)}); }
  Value* transpose(Value* x, const Permutation& order) { return add(Transpose{order}, {x}); }
  Value* reshape_like(Value* x, Value* model, const Extents& rest) {
    return add(Reshape{}, {x, add(Concat{}, {add(Shape{0, 2}, {model}), list(rest)})});
  }
  Value* tokens() { return input("x", {2, 5, 12}, {0, 1}); }
  Value* linear(Value* x, std::int64_t width = 12) {
    return add(Add{}, {weights({width}), add(MatMul{}, {x, weights({12, width}, -0.4, 0.4)})});
  }
  Value* gemm(Value* x, std::int64_t width, Value* shaped_like) {
    Value* rows =
        add(Gemm{}, {reshape(x, {-1, 12}), weights({12, width}, -0.4, 0.4), weights({width})});
    return reshape_like(rows, shaped_like, {width});
  }
  Value* split(Value* x) { return transpose(reshape(x, {0, 0, -1, 4}), {0, 2, 1, 3}); }
  Value* join(Value* x) { return reshape(transpose(x, {0, 2, 1, 3}), {0, 0, 12}); }
  Value* scores(Value* q, Value* k) { return add(MatMul{}, {q, transpose(k, {0, 1, 3, 2})}); }
  /// As PyTorch's dynamo exporter swaps the last two axes.
  Value* transposed_as_a_stack(Value* k) {
    Value* stack = add(Reshape{}, {k, add(Concat{}, {list({-1}), add(Shape{2}, {k})})});
    stack = transpose(stack, {0, 2, 1});
    return add(Reshape{}, {stack, add(Concat{}, {add(Shape{0, 2}, {k}), add(Shape{1}, {stack})})});
  }
  Value* attend(Value* scores, Value* v) { return add(MatMul{}, {add(Softmax{}, {scores}), v}); }
  Value* mask(const std::string& name, const Extents& shape, const std::vector<bool>& values) {
    Value* value = input(name, shape, {}, ElementType::Bool);
    feed.back() = Tensor::of(shape, values);
    return value;
  }
  Value* named_input(const std::string& name, const Extents& shape, ElementType type) {
    feed.emplace_back(random_tensor(shape, feed.size(), 0, 1, type));
    Dims dims = to_dims(shape);
    for (const std::size_t axis : {0, 1}) dims[axis] = input_symbol(name, axis);
    return graph.add_input(name, {type, dims}, std::nullopt, {"batch", "sequence"});
  }

  /// The optimized graph's operators.
  std::string operators() {
    optimized();
    std::string names;
    for (const Node& node : result.nodes()) {
      names += (names.empty() ? "" : " ") + std::string(node.op().name());
    }
    return names;
  }
  const FusedAttention& fused() const {
    const auto attends = [](const Node& node) { return node.op().is<FusedAttention>(); };
    const auto node = std::ranges::find_if(result.nodes(), attends);
    require(node != result.nodes().end(), "there is no attention in {}", to_text(result));
    return *node->op().as<FusedAttention>();
  }

  /// A GPT-2 block with a cache.
  void decoder() {
    Value* x = tokens();
    const Node& parts = *add(Split{2, 3}, {gemm(x, 36, x)}, 3)->producer();
    Value* k = add(Concat{2}, {input("past_k", {2, 3, 2, 4}, {0, 2}), split(parts.output(1))});
    Value* v = add(Concat{-2}, {input("past_v", {2, 3, 2, 4}, {0, 2}), split(parts.output(2))});
    Value* product = add(MatMul{}, {split(parts.output(0)), transposed_as_a_stack(k)});
    Value* scaled = add(Mul{}, {number(0.5F), product});
    output(add(Add{}, {x, gemm(join(attend(scaled, v)), 12, x)}));
    output(k);
    output(v);
  }
};

TEST_F(Attention, EncoderWithADivisionAndAnAdditiveMask) {
  Value* x = tokens();
  Value* keys =
      transpose(reshape_like(add(MatMul{}, {x, weights({12, 12})}), x, {3, 4}), {0, 2, 3, 1});
  Value* scaled = add(Div{}, {add(MatMul{}, {split(linear(x)), keys}), number(2)});
  Value* masked = add(Add{}, {input("mask", {2, 1, 1, 5}, {0, 3}), scaled});
  Value* heads = transpose(attend(masked, split(linear(x))), {0, 2, 1, 3});
  output(add(Add{}, {linear(reshape_like(heads, heads, {12})), x}));
  EXPECT_EQ(optimized(), R"(
%1 = FusedMatMul(x, f32[12, 36], f32[36])
%2 = FusedAttention(%1, %1, %1, _, _, mask)
%3 = FusedMatMul(%2, f32[12, 12], f32[12], _, _, x)
return y=%3
)");
}

TEST_F(Attention, ScaledFactorsAndZerosForFullyMaskedRows) {
  Value* x = tokens();
  Value* keys = transposed_as_a_stack(split(linear(x)));
  Value* product = add(
      MatMul{}, {add(Mul{}, {split(linear(x)), number(0.7F)}), add(Mul{}, {number(0.7F), keys})});
  Value* seen = mask("seen", {5, 1}, {true, false, true, true, false});
  Value* bias = add(Where{}, {seen, number(0), number(-INFINITY)});
  Value* soft = add(Softmax{}, {add(Add{}, {product, bias})});
  Value* safe = add(Where{}, {add(IsNaN{}, {soft}), number(0), soft});
  output(join(add(MatMul{}, {safe, split(linear(x))})));
  EXPECT_EQ(operators(), "Where FusedMatMul FusedAttention");
  EXPECT_TRUE(fused().zero_nan_weights);
}

TEST_F(Attention, BooleanMasksBeforeTheScaleAndASoftCapAndNaNRows) {
  Value* x = tokens();
  Value* s = add(Tanh{}, {scores(split(x), split(x))});
  s = add(Where{}, {mask("hidden", {5}, {false, true, false, false, true}), number(-1e4F), s});
  s = add(Where{}, {mask("seen", {5, 1}, {true, false, true, true, true}), s, number(-INFINITY)});
  output(join(attend(add(Div{}, {s, number(2)}), split(x))));
  EXPECT_EQ(operators(), "FusedAttention");
  EXPECT_TRUE(std::isnan(interpret(result, feed)[0].tensor().values<float>()[12]));
}

TEST_F(Attention, OneTokenOfAPreNormLayerNeedsOneQueryAndOneRowOfTheMask) {
  Value* x = tokens();
  Value* s =
      add(Add{}, {scores(split(linear(x)), split(linear(x))), input("mask", {5, 5}, {0, 1})});
  Value* sum = add(Add{}, {linear(join(attend(s, split(linear(x))))), x});
  Value* y = add(Add{}, {linear(add(LayerNormalization{}, {sum, weights({12})})), sum});
  output(add(Gather{1}, {y, list({-1})}));
  optimized();
  const auto attends = [](const Node& node) { return node.op().is<FusedAttention>(); };
  const Node& node = *std::ranges::find_if(result.nodes(), attends);
  EXPECT_EQ(node.input(FusedAttention::kQuery)->type.shape->at(1), 1);
  EXPECT_EQ(node.input(FusedAttention::kFirstOperand)->type.shape->at(0), 1);
}

TEST_F(Attention, ASoftmaxThatTheVersionConverterFlattened) {
  Value* x = tokens();
  for (const std::int64_t axis : {3, 2}) {
    Value* s = scores(split(linear(x)), split(x));
    Value* soft = add(Reshape{}, {add(Softmax{}, {add(Flatten{axis}, {s})}), add(Shape{}, {s})});
    output(join(add(MatMul{}, {soft, split(x)})));
  }
  optimized();
  EXPECT_TRUE(result.outputs()[0].value->producer()->op().is<FusedAttention>());
  EXPECT_FALSE(result.outputs()[1].value->producer()->op().is<FusedAttention>());
}

TEST_F(Attention, CausalQueriesAreNotSelected) {
  Value* x = input("x", {1, 3, 2, 4});
  Value* hidden = constant(floats({2, 2}, {0, -INFINITY, 0, 0}));
  output(add(Gather{2}, {attend(add(Add{}, {scores(x, x), hidden}), x), list({0})}));
  EXPECT_EQ(operators(), "FusedAttention Gather");
  EXPECT_TRUE(fused().causal);
}

TEST_F(Attention, OthersMayReadTheShapeOfTheScores) {
  Value* memory = input("memory", {2, 3, 7, 4}, {0, 2});
  Value* s = scores(input("x", {2, 3, 5, 4}, {0, 2}), memory);
  Value* masked = add(Add{}, {s, add(Expand{}, {input("mask", {7}, {0}), add(Shape{}, {s})})});
  output(attend(masked, memory));
  for (const Shape& part : {Shape{-1}, Shape{1, 3}, Shape{2, 9}}) output(add(part, {masked}));
  EXPECT_EQ(operators().find("MatMul"), std::string::npos);
}

TEST_F(Attention, DecoderWithGemmsAndACache) {
  decoder();
  EXPECT_EQ(operators(), "FusedMatMul FusedAttention FusedMatMul");
}

TEST_F(Attention, KeepsTheWholeCacheIfOnlyItsKeysAreRead) {
  Value* x = tokens();
  Value* k = add(Concat{2}, {input("past_k", {2, 3, 2, 4}), split(linear(x))});
  Value* v = add(Concat{2}, {input("past_v", {2, 3, 2, 4}), split(linear(x))});
  output(join(attend(scores(split(linear(x)), k), v)));
  output(k);
  EXPECT_EQ(operators(), "FusedMatMul FusedAttention");
  EXPECT_EQ(result.nodes().back().output_count(), 3);
}

TEST_F(Attention, QueriesThatADynamicSizeBroadcastsRunOnTheFallback) {
  Value* q = input("q", {2, 3, 5, 4}, {0});
  Value* k = input("k", {2, 3, 5, 4}, {0});
  output(attend(scores(q, k), k));
  feed[0] = random_tensor({1, 3, 5, 4}, 1);
  EXPECT_EQ(operators(), "FusedAttention");
  result.fallback.reset();
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "optimize the model again", [&] { interpret(result, feed); }));
}

TEST_F(Attention, HasNoFallbackWhereItAssumesNothing) {
  Value* x = tokens();
  output(join(attend(scores(split(linear(x)), split(linear(x))), split(linear(x)))));
  EXPECT_EQ(operators(), "FusedMatMul FusedAttention");
  EXPECT_EQ(result.fallback, nullptr);
}

TEST_F(Attention, TakesInTheRowsThatGetNoWeights) {
  Value* x = input("x", {2, 3, 5, 4});
  Value* rows = mask("rows", {5, 1}, {true, false, false, true, false});
  output(add(MatMul{}, {add(Where{}, {rows, number(0), add(Softmax{}, {scores(x, x)})}), x}));
  EXPECT_EQ(operators(), "FusedAttention");
  EXPECT_TRUE(fused().hides_rows);
}

TEST_F(Attention, KeepsAMaskOfSingleWeights) {
  Value* x = input("x", {2, 3, 5, 4});
  Value* keys = mask("keys", {5}, {true, false, false, true, false});
  output(add(MatMul{}, {add(Where{}, {keys, number(0), add(Softmax{}, {scores(x, x)})}), x}));
  EXPECT_EQ(operators().find("FusedAttention"), std::string::npos);
}

TEST_F(Attention, OnlyAnExactlyCausalMaskIsCausal) {
  for (const std::int64_t shift : {0, 1}) {
    for (const std::vector<std::size_t>& dynamic : {std::vector<std::size_t>{}, {2}}) {
      graph = Graph();
      feed.clear();
      Value* x = input("x", {2, 3, 5, 4}, dynamic);
      const auto integer = [&](std::int64_t i) { return constant(Tensor::scalar(i)); };
      Value* positions =
          add(Range{}, {integer(0), add(Gather{}, {add(Shape{}, {x}), integer(2)}), integer(1)});
      Value* last = add(Unsqueeze{}, {add(Add{}, {positions, integer(shift)}), list({1})});
      Value* bias =
          add(Where{}, {add(LessOrEqual{}, {positions, last}), number(0), number(-INFINITY)});
      output(attend(add(Add{}, {scores(x, x), bias}), x));
      optimized();
      EXPECT_EQ(fused().causal, shift == 0);
    }
  }
}

TEST_F(Attention, SizesOfOneNameAreAssumedEqualButMayDiffer) {
  Value* x = named_input("x", {2, 5, 12}, ElementType::F32);
  Value* ids = named_input("ids", {2, 5}, ElementType::I64);
  const auto heads = [&] { return transpose(reshape_like(linear(x), ids, {-1, 4}), {0, 2, 1, 3}); };
  Value* attended = transpose(attend(scores(heads(), heads()), heads()), {0, 2, 1, 3});
  output(add(Add{}, {x, gemm(attended, 12, ids)}));
  EXPECT_EQ(operators(), "RequireSize RequireSize FusedMatMul FusedAttention FusedMatMul");
  // A batch of 0 makes each Reshape copy the data's.
  feed = {random_tensor({1, 1, 12}, 1), Tensor::zeros(ElementType::I64, {0, 1})};
  EXPECT_TRUE(is_close(interpret(result, feed)[0], interpret(graph, feed)[0], {1e-4, 1e-4}));
}

TEST_F(Attention, KeepsReshapesThatMixTokens) {
  Value* x = tokens();
  Value* swapped = input("swapped", {5, 2}, {0, 1});
  Value* mixed =
      add(Reshape{},
          {x, add(Concat{}, {add(Shape{0, 1}, {x}), list({3}), add(Shape{1, 2}, {x}), list({4})})});
  output(gemm(join(attend(scores(split(x), mixed), split(x))), 12, swapped));
  const std::string text = optimized();
  EXPECT_EQ(fused().views[FusedAttention::kKey].layout, HeadLayout::Split) << text;
  EXPECT_TRUE(result.nodes().back().op().is<Reshape>()) << text;
}

TEST_F(Attention, LeavesNearMisses) {
  const auto product = [&](const std::string& name) {
    Value* x = input(name, {1, 3, 4, 4});
    return std::pair(scores(x, x), x);
  };
  const auto [shown, a] = product("a");
  Value* soft = add(Softmax{}, {shown});
  output(add(MatMul{}, {soft, a}));
  output(soft);
  const auto [columns, b] = product("b");
  output(add(MatMul{}, {add(Softmax{2}, {columns}), b}));
  const auto [small, c] = product("c");
  output(attend(add(Add{}, {small, weights({2, 1, 4, 4})}), c));
  const auto [filled, d] = product("d");
  soft = add(Softmax{}, {filled});
  output(add(MatMul{}, {add(Where{}, {add(IsNaN{}, {soft}), number(1), soft}), d}));
  EXPECT_EQ(operators().find("FusedAttention"), std::string::npos);
  EXPECT_TRUE(declined("is also needed by the graph's outputs"));
  EXPECT_TRUE(declined("enlarge the scores"));
}

TEST_F(Attention, OfAnyRankIsFused) {
  Value* rows = input("rows", {5, 4}, {0});
  output(attend(add(MatMul{}, {rows, transpose(rows, {1, 0})}), rows));
  Value* x = input("x", {2, 3, 2, 5, 4}, {0});
  Value* product = add(MatMul{}, {x, transpose(x, {0, 1, 2, 4, 3})});
  output(attend(add(Add{}, {product, weights({3, 1, 5, 5})}), x));
  EXPECT_EQ(operators().find("Softmax"), std::string::npos);
}

TEST_F(Attention, OfRankFiveStaysIfItsKeysEnlargeTheScores) {
  Value* keys = input("keys", {2, 3, 2, 4, 5});
  output(attend(add(MatMul{}, {input("x", {2, 1, 2, 5, 4}), keys}), input("v", {2, 3, 2, 5, 4})));
  EXPECT_NE(operators().find("Softmax"), std::string::npos);
}

class ShiftedWindows : public Attention {
 protected:
  /// Two pictures of two windows each.
  bool fuses(const Extents& masks) {
    Value* x = input("x", {4, 3, 5, 4});
    Value* masked = add(Add{}, {reshape(scores(x, x), {-1, 2, 3, 5, 5}), weights(masks)});
    output(attend(reshape(masked, {-1, 3, 5, 5}), x));
    return operators().find("FusedAttention") != std::string::npos;
  }
};

TEST_F(ShiftedWindows, FuseWithAMaskForEachWindow) { EXPECT_TRUE(fuses({1, 2, 1, 5, 5})); }
TEST_F(ShiftedWindows, KeepAMaskForEachPictureApart) { EXPECT_FALSE(fuses({2, 1, 1, 5, 5})); }

}  // namespace
}  // namespace ingot::test

// The shape arithmetic of exported models must stay symbolic, and true for every size.
#include "ir/graph.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

class SymbolicShape : public testing::Test {
 protected:
  Value* input(const Dims& shape) {
    return graph.add_input(std::to_string(graph.inputs().size()), {ElementType::F32, shape});
  }
  Value* list(const Extents& values) { return graph.add_constant(integers(values)); }
  Value* scalar(std::int64_t value) { return graph.add_constant(Tensor::scalar(value)); }
  Value* add(const Operator& op, const std::vector<Value*>& inputs) {
    return graph.add_node({op, inputs, 1}).output(0);
  }
  Value* shape_of(const Dims& shape) { return add(Shape{}, {input(shape)}); }

  Graph graph;
  Dim batch = Dim::symbol("batch");
  Dim length = Dim::symbol("length");
  Dim past = Dim::symbol("past");
};

TEST_F(SymbolicShape, SurvivesAnExportersChain) {
  Value* x = input({batch, length, 768});
  Value* shape = add(Shape{}, {x});
  Value* first = add(Unsqueeze{}, {add(Gather{}, {shape, scalar(0)}), list({0})});
  Value* second = add(Slice{}, {shape, list({-2}), list({-1})});
  Value* target = add(Concat{}, {first, add(Reshape{}, {second, list({-1})}), list({-1, 64})});
  EXPECT_EQ(add(Reshape{}, {x, target})->type.shape, (Dims{batch, length, 12, 64}));
}

TEST_F(SymbolicShape, ReshapeFindsTheOpenSizeBesideASum) {
  Value* x = input({batch, past + length, 12, 64});
  EXPECT_EQ(add(Reshape{}, {x, list({0, 0, -1})})->type.shape, (Dims{batch, past + length, 768}));
  Value* target = add(Concat{}, {list({-1}), shape_of({past + length, 64})});
  EXPECT_EQ(add(Reshape{}, {x, target})->type.shape, (Dims{batch * 12, past + length, 64}));
}

TEST_F(SymbolicShape, ReshapeCancelsACopiedSizeThatIsUnknown) {
  EXPECT_EQ(to_string(add(Reshape{}, {input({Dim(), 3, 4}), list({0, -1})})->type), "f32[?, 12]");
}

TEST_F(SymbolicShape, SqueezeWithoutAxesCannotKnowTheRank) {
  EXPECT_FALSE(add(Squeeze{}, {input({batch, 1, 4})})->type.shape);
}

TEST_F(SymbolicShape, SliceKeepsSimpleSizesSimple) {
  Value* x = input({past + length});
  const auto sliced = [&](Value* start, Value* end, std::int64_t step) {
    return add(Slice{}, {x, start, end, nullptr, list({step})})->type.shape;
  };
  EXPECT_EQ(sliced(list({0}), list({INT64_MAX}), 1), Dims{past + length});
  EXPECT_EQ(sliced(list({-1}), list({-INT64_MAX}), -1), Dims{past + length});
  EXPECT_EQ(sliced(shape_of({past}), list({INT64_MAX}), 1), Dims{length});
  EXPECT_EQ(sliced(list({0}), shape_of({length}), 1), Dims{length});
}

/// ONNX's description of Slice, step by step.
std::int64_t count_slice(std::int64_t size, std::int64_t start, std::int64_t end,
                         std::int64_t step) {
  if (size == 0) return 0;
  const std::int64_t last = step > 0 ? size : size - 1;
  start = std::clamp<std::int64_t>(start < 0 ? start + size : start, 0, last);
  end = std::clamp<std::int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  std::int64_t count = 0;
  for (std::int64_t i = start; step > 0 ? i < end : i > end; i += step) ++count;
  return count;
}

TEST_F(SymbolicShape, SliceHoldsForEverySize) {
  const Extents bounds{INT64_MIN, -5, -2, -1, 0, 1, 3, INT64_MAX};
  const Extents steps{-2, -1, 1, 3};
  for_each_index(Extents{8, 8, 4}, [&](const Extents& choice) {
    const Extents picked{bounds[choice[0]], bounds[choice[1]], steps[choice[2]]};
    const auto sliced = [&](const Dim& size) {
      Value* result = add(Slice{}, {input({size}), list({picked[0]}), list({picked[1]}), nullptr,
                                    list({picked[2]})});
      return result->type.shape->front();
    };
    const Dim symbolic = sliced(length);
    for (const std::int64_t size : {0, 1, 2, 4, 7}) {
      const Dim expected = count_slice(size, picked[0], picked[1], picked[2]);
      EXPECT_EQ(symbolic.substitute({{"length", size}}), expected)
          << formatted("{} of {}", picked, size);
      EXPECT_EQ(sliced(size), expected) << formatted("{} of {}", picked, size);
    }
  });
}

TEST_F(SymbolicShape, RangeCountsBetweenSymbols) {
  Value* start = add(Size{}, {input({past})});
  Value* limit = add(Squeeze{}, {shape_of({past + length})});
  EXPECT_EQ(add(Range{}, {start, limit, scalar(1)})->type.shape, Dims{length});
  EXPECT_EQ(add(Range{}, {scalar(5), scalar(0), scalar(-2)})->type.contents, (Dims{5, 3, 1}));
}

TEST_F(SymbolicShape, ContentsPassThroughRepeatsAndSplits) {
  EXPECT_EQ(add(ConstantOfShape{integers({7})}, {list({2})})->type.contents, (Dims{7, 7}));
  EXPECT_EQ(add(Expand{}, {shape_of({batch}), list({2})})->type.contents, (Dims{batch, batch}));
  Value* twice = add(Tile{}, {shape_of({batch, 3}), list({2})});
  const Node& split = graph.add_node({Split{}, {twice, list({1, 3})}, 2});
  EXPECT_EQ(split.output(1)->type.contents, (Dims{3, batch, 3}));
}

TEST_F(SymbolicShape, ExpandBroadcastsBothWays) {
  EXPECT_EQ(add(Expand{}, {input({1, length}), shape_of({batch, 4, 1})})->type.shape,
            (Dims{batch, 4, length}));
}

}  // namespace
}  // namespace ingot::test

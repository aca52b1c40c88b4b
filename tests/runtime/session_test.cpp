// Planning and running whole graphs.
#include "runtime/session.h"

#include <random>
#include <thread>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/shape/reshape.h"
#include "runtime/planning/arena_layout.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

std::shared_ptr<const Program> program_of(Graph graph) {
  return std::make_shared<const Program>(Model{std::move(graph)});
}

Value* add_rows_input(Graph& graph) {
  return graph.add_input("x", {ElementType::F32, Dims{input_symbol("x", 0), 2}});
}

/// y = (x + x) * [[1, 2], [3, 4]] + (x + x), whose sum is read again only if `reread`.
Graph residual_graph(bool reread) {
  Graph graph;
  Value* x = add_rows_input(graph);
  Value* twice = graph.add(Add{}, {x, x});
  Value* view = graph.add(Flatten{}, {twice});
  FusedMatMul layer;
  layer.epilogue.steps = {{EpilogueStep::Kind::Add}};
  Value* weights = graph.add_constant(floats({2, 2}, {1, 2, 3, 4}));
  Value* y = graph.add(layer, {x, weights, nullptr, nullptr, nullptr, twice});
  graph.add_output("y", graph.add(Sub{}, {y, reread ? view : x}));
  return graph;
}

TEST(Session, AccumulatesInPlaceOnlyIfNothingElseReadsTheOperand) {
  const Feed feed{{"x", floats({1, 2}, {1, 10})}};
  EXPECT_TRUE(
      is_close(Session(program_of(residual_graph(false))).run(feed)[0], floats({1, 2}, {32, 52})));
  EXPECT_TRUE(
      is_close(Session(program_of(residual_graph(true))).run(feed)[0], floats({1, 2}, {31, 42})));
}

TEST(Session, ServesChangingShapesFromSeveralThreads) {
  const auto program = program_of(residual_graph(true));
  const auto serve = [&] {
    Session session(program, {.threads = 1});
    // More shapes than plans are kept, rising and falling, with an empty one among them.
    for (std::int64_t request = 0; request < 120; ++request) {
      const std::int64_t rows = request * 7 % 50;
      const Tensor y = session.run({{"x", random_tensor({rows, 2}, 0, 1, 1)}})[0].tensor();
      ASSERT_EQ(y.shape(), (Extents{rows, 2}));
      for (std::int64_t i = 0; i < y.size(); ++i)
        ASSERT_EQ(y.values<float>()[i], i % 2 == 0 ? 4 : 6);
    }
  };
  const std::jthread other(serve);
  serve();
}

TEST(Session, OutputsOutliveTheFeedAndLaterRuns) {
  Graph graph;
  Value* x = add_rows_input(graph);
  graph.add_output("same", x);
  graph.add_output("view", graph.add(Flatten{}, {graph.add(Relu{}, {x})}));
  Session session(program_of(std::move(graph)));
  Tensor input = floats({1, 2}, {-1, 2});
  const std::vector<Datum> first = session.run({{"x", input}});
  input.copy_from(floats({1, 2}, {7, 7}));
  session.run({{"x", input}});
  EXPECT_TRUE(is_close(first[0], floats({1, 2}, {-1, 2})));
  EXPECT_TRUE(is_close(first[1], floats({1, 2}, {0, 2})));
}

TEST(Session, ResolvesShapesThatDependOnData) {
  Graph graph;
  Value* shape = graph.add_input("shape", {ElementType::I64, Dims{2}});
  Value* reshaped = graph.add(Reshape{}, {graph.add_constant(floats({4}, {-1, 2, -3, 4})), shape});
  graph.add_output("y", graph.add(Relu{}, {reshaped}));
  Session session(program_of(std::move(graph)));
  for (const Extents& wanted : {Extents{1, 4}, Extents{2, 2}, Extents{1, 4}}) {
    EXPECT_TRUE(
        is_close(session.run({{"shape", integers(wanted)}})[0], floats(wanted, {0, 2, 0, 4})));
  }
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "Reshape", [&] { session.run({{"shape", integers({3, 3})}}); }));
}

TEST(Session, UsesADefaultOnlyWhereTheInputIsLeftOut) {
  Graph graph;
  Value* gain = graph.add_input("gain", {ElementType::F32, Dims{}}, Tensor::scalar(3.0F));
  graph.add_output("y", graph.add(Mul{}, {gain, gain}));
  Session session(program_of(std::move(graph)));
  EXPECT_TRUE(is_close(session.run({})[0], Tensor::scalar(9.0F)));
  EXPECT_TRUE(is_close(session.run({{"gain", Tensor::scalar(2.0F)}})[0], Tensor::scalar(4.0F)));
  EXPECT_TRUE(is_close(session.run({})[0], Tensor::scalar(9.0F)));
}

TEST(Session, NamesWhatIsWrongWithTheFeed) {
  Session session(program_of(residual_graph(false)));
  const Tensor wide = floats({1, 3}, {1, 2, 3});
  EXPECT_TRUE(raises(ErrorKind::Invalid, "'x' is missing", [&] { session.run({}); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "no input 'z'", [&] { session.run({{"z", wide}}); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "but is f32[1, 3]", [&] { session.run({{"x", wide}}); }));
}

TEST(Arena, LiveBuffersNeverOverlap) {
  std::mt19937 random(1);
  std::vector<Lifetime> buffers;
  for (std::size_t i = 0; i < 600; ++i)
    buffers.push_back({random() % 5000, i / 2, (i / 2) + (random() % 12)});
  const ArenaLayout layout = lay_out_arena(buffers);
  for (std::size_t a = 0; a < buffers.size(); ++a) {
    ASSERT_EQ(layout.offsets[a] % kTensorAlignment, 0U);
    ASSERT_LE(layout.offsets[a] + buffers[a].bytes, layout.bytes);
    for (std::size_t b = a + 1; b < buffers.size() && buffers[b].first_step <= buffers[a].last_step;
         ++b) {
      ASSERT_TRUE(layout.offsets[a] + buffers[a].bytes <= layout.offsets[b] ||
                  layout.offsets[b] + buffers[b].bytes <= layout.offsets[a]);
    }
  }
}

TEST(Arena, AChainNeedsTwoBuffers) {
  std::vector<Lifetime> chain;
  for (std::size_t step = 0; step < 10; ++step) chain.push_back({640, step, step + 1});
  EXPECT_EQ(lay_out_arena(chain).bytes, 1280U);
}

}  // namespace
}  // namespace ingot::test

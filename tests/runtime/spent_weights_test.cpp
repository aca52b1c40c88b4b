// A program with private constants frees the weights that it has packed, and can get them back.
#include "ir/interpreter.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/require_size.h"
#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

class SpentWeightsTest : public testing::TestWithParam<bool> {
 protected:
  Value* layer(Graph& graph, Value* x) const {
    FusedMatMul op;
    op.transposed_weights = GetParam();
    return graph.add(op, {x, graph.add_constant(weights)});
  }

  Graph product() const {
    Graph graph;
    graph.add_output(
        "y",
        layer(graph, graph.add_input("x", {ElementType::F32, Dims{Dim::symbol("rows"), 150}})));
    return graph;
  }

  static std::shared_ptr<const Program> program_of(Graph graph,
                                                   Constants constants = Constants::Private) {
    return std::make_shared<const Program>(Model{std::move(graph)}, constants);
  }

  testing::AssertionResult multiplies(Session& session) const {
    return is_close(session.run({{"x", x}})[0], expected, {1e-4, 1e-4});
  }

  Tensor weights = random_tensor(GetParam() ? Extents{201, 150} : Extents{150, 201}, 1);
  Tensor original = weights.clone();
  Tensor x = random_tensor({3, 150}, 2);
  Datum expected = interpret(product(), std::array{Datum(x)})[0];
};

TEST_P(SpentWeightsTest, OutliveTheSessionThatPackedThem) {
  const auto program = program_of(product());
  for (int i = 0; i < 2; ++i) {
    Session session(program);
    EXPECT_TRUE(multiplies(session));
    EXPECT_FALSE(weights == original);
  }
}

TEST_P(SpentWeightsTest, ComeBackForOtherKernels) {
  for (const KernelChoice choice : {KernelChoice::LibraryOnly, KernelChoice::ReferenceOnly}) {
    const auto program = program_of(product());
    Session fast(program);
    Session other(program, {.kernels = choice});
    EXPECT_TRUE(multiplies(fast));
    EXPECT_TRUE(multiplies(other));
    EXPECT_TRUE(multiplies(fast));
    EXPECT_TRUE(weights == original);
  }
}

TEST_P(SpentWeightsTest, ComeBackForTheFallback) {
  Graph graph;
  Value* rows = graph.add_input("x", {ElementType::F32, Dims{Dim::symbol("rows"), 150}});
  Value* one_row = graph.add_constant(floats({1}, {0}));
  graph.add_output("y", graph.add(RequireSize{}, {layer(graph, rows), one_row}));
  graph.fallback = std::make_unique<Graph>(product());
  Session session(program_of(std::move(graph)));
  EXPECT_TRUE(multiplies(session));
  EXPECT_TRUE(weights == original);
  EXPECT_TRUE(raises(ErrorKind::Invalid, "node by node",
                     [&] { session.run({{"x", x}}, [](auto&&...) {}); }));
}

TEST_P(SpentWeightsTest, StayIfAnythingElseMayReadThem) {
  Session shared(program_of(product(), Constants::Shared));
  EXPECT_TRUE(multiplies(shared));
  Graph graph = product();
  graph.add_output("row", graph.add_constant(weights.rows(70, 1)));
  Session overlapping(program_of(std::move(graph)));
  EXPECT_TRUE(multiplies(overlapping));
  EXPECT_TRUE(weights == original);
}

INSTANTIATE_TEST_SUITE_P(EitherLayout, SpentWeightsTest, testing::Bool());

}  // namespace
}  // namespace ingot::test

// Views and parts written in place. The reference kernels always copy, so they are the oracle.
#include <random>

#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/vision/resize.h"
#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

std::shared_ptr<const Program> program_of(Graph graph) {
  return std::make_shared<const Program>(Model{std::move(graph)});
}

std::vector<Value*> split_rows(Graph& graph, Value* value, const Extents& sizes) {
  const Node& node = graph.add_node({Split{}, {value, graph.add_constant(integers(sizes))}, 2});
  return {node.output(0), node.output(1)};
}

std::int64_t rows_of(const Value* value) { return value->type.extents()->front(); }

/// Matrices of one width that are cut, joined, reshaped and overwritten.
Graph random_graph(const Tensor& input, std::mt19937& random) {
  Graph graph;
  std::vector<Value*> values{graph.add_input("x", Type::of(input))};
  const auto pick = [&] {
    return values[values.size() - 1 - (random() % std::min<std::size_t>(values.size(), 4))];
  };
  for (int step = 0; step < 14; ++step) {
    Value* a = pick();
    Value* b = pick();
    const auto choice = random() % 6;
    if (choice < 2 && rows_of(a) + rows_of(b) < 60) {
      values.push_back(graph.add(Concat{}, {a, b, pick()}));
    } else if (choice == 2 && rows_of(a) > 1) {
      const auto first = static_cast<std::int64_t>(1 + (random() % (rows_of(a) - 1)));
      std::ranges::copy(split_rows(graph, a, {first, rows_of(a) - first}),
                        std::back_inserter(values));
    } else if (choice == 3) {
      values.push_back(graph.add(Flatten{}, {a}));
    } else if (rows_of(a) == rows_of(b)) {
      values.push_back(graph.add(Add{}, {a, b}));
    } else {
      values.push_back(graph.add(Tanh{}, {a}));
    }
  }
  graph.add_output("one", pick());
  graph.add_output("other", graph.add(Relu{}, {values[random() % values.size()]}));
  graph.add_output("last", graph.add(Tanh{}, {values.back()}));
  return graph;
}

TEST(Sharing, ChangesNoResult) {
  std::mt19937 random(5);
  for (unsigned trial = 0; trial < 300; ++trial) {
    const Extents shape{4, std::array{3, 8, 16, 272}.at(trial % 4)};
    const auto program = program_of(random_graph(random_tensor(shape, 0), random));
    Session fast(program, {.threads = 1});
    Session plain(program, {.threads = 1, .kernels = KernelChoice::ReferenceOnly});
    for (unsigned run = 0; run < 2; ++run) {
      const Feed feed{{"x", random_tensor(shape, trial + run)}};
      const std::vector<Datum> expected = plain.run(feed);
      const std::vector<Datum> outputs = fast.run(feed);
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        ASSERT_TRUE(is_close(outputs[i], expected[i], {1e-4, 1e-4})) << "trial " << trial;
      }
    }
  }
}

TEST(Sharing, ASplitIsAViewUnlessTheCallerGetsAPart) {
  for (const bool returns_part : {false, true}) {
    Graph graph;
    Value* x = graph.add_input("x", {ElementType::F32, Dims{2, 2}});
    const std::vector<Value*> parts = split_rows(graph, graph.add(Relu{}, {x}), {1, 1});
    graph.add_output("y", returns_part ? parts[1] : graph.add(Sub{}, {parts[1], parts[0]}));
    Session session(program_of(std::move(graph)));
    EXPECT_TRUE(is_close(session.run({{"x", floats({2, 2}, {-1, 2, 3, 7})}})[0],
                         floats({1, 2}, {3, returns_part ? 7.0F : 5.0F})));
    EXPECT_EQ(session.kernels().at(parts[0]->producer()), returns_part ? "vector:copy" : "view");
  }
}

TEST(Sharing, PartsAreWrittenIntoTheConcat) {
  const Tensor input = random_tensor({4, 16}, 1);
  Graph graph;
  Value* x = graph.add_input("x", Type::of(input));
  Value* joined = graph.add(Concat{}, {graph.add(Add{}, {x, x}), graph.add(Mul{}, {x, x})});
  graph.add_output("y", graph.add(Add{}, {joined, joined}));
  Session session(program_of(std::move(graph)));
  std::vector<const std::byte*> places;
  session.run({{"x", input}},
              [&](auto&, auto outputs, auto) { places.push_back(outputs[0]->tensor().data()); });
  EXPECT_EQ(places[0], places[2]);
  EXPECT_EQ(places[1], places[2] + input.byte_size());
}

TEST(Sharing, SpreadRowsLookDenseToEveryReader) {
  const Tensor input = random_tensor({2, 9, 7, 16}, 1);
  for (const bool has_other_reader : {false, true}) {
    Graph graph;
    Value* x = graph.add_input("x", Type::of(input));
    const auto convolve = [&](std::int64_t channels) {
      Value* weights = graph.add_constant(random_tensor({channels, 16, 1, 1}, channels));
      return graph.add(FusedConv{.channels_last = true}, {x, weights});
    };
    Value* first = convolve(32);
    Value* small = graph.add(MaxPool{{.window = {.kernel_shape = {4, 12}}}}, {x});
    Value* sizes = graph.add_constant(integers({2, 9, 7, 5}));
    Value* enlarged = graph.add(Resize{}, {small, nullptr, nullptr, sizes});
    Value* joined = graph.add(Concat{.axis = 3}, {first, x, convolve(21), enlarged});
    graph.add_output("y", graph.add(Relu{}, {joined}));
    if (has_other_reader) graph.add_output("z", graph.add(Relu{}, {first}));
    const auto program = program_of(std::move(graph));
    const auto observe = [&](KernelChoice choice) {
      std::vector<Tensor> seen;
      Session(program, {.threads = 1, .kernels = choice})
          .run({{"x", input}},
               [&](auto&, auto outputs, auto) { seen.push_back(outputs[0]->tensor().clone()); });
      return seen;
    };
    const std::vector<Tensor> expected = observe(KernelChoice::ReferenceOnly);
    const std::vector<Tensor> seen = observe(KernelChoice::Fastest);
    for (std::size_t i = 0; i < seen.size(); ++i) {
      EXPECT_TRUE(is_close(seen[i], expected[i], {1e-4, 1e-5})) << "node " << i;
    }
  }
}

}  // namespace
}  // namespace ingot::test

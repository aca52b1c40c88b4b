// Layers on images that run together, band by band.
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/shape/concat.h"
#include "runtime/cpu/threads.h"
#include "runtime/planning/plan.h"
#include "tests/runtime/dice.h"

namespace ingot::test {
namespace {

std::int64_t count_chained_steps(const Graph& graph, const Datum& input) {
  const ThreadScope one_thread(1);
  WeightCache weights;
  const Plan plan = make_plan(graph, std::array{&input}, {weights, KernelChoice::Fastest});
  return std::ranges::count_if(plan.steps,
                               [](const Step& step) { return step.chain_end.has_value(); });
}

/// A dense or depthwise convolution or a pooling. It adds `residual` if that has its result's
/// shape.
Value* add_random_layer(Dice& dice, Graph& graph, Value* x, Value* residual) {
  const std::int64_t channels = x->type.extents()->back();
  const std::int64_t kind = dice.between(0, 3);
  const std::int64_t size = kind == 0 ? 1 : kind == 2 && dice.flip() ? 5 : 3;
  const Window window{.kernel_shape = {size, size},
                      .strides = {dice.between(0, 3) == 0 ? 2 : 1, 1},
                      .pads = Extents(4, dice.between(0, 2) > 0 ? size / 2 : 0)};
  if (kind == 3) return graph.add(FusedPool{{.window = window}, true}, {x});
  // A stride keeps Winograd's method, which does not work in bands, from a dense layer.
  FusedConv conv{{}, {window, kind == 2 ? channels : 1}, true};
  if (kind == 1) conv.conv.window.strides[0] = 2;
  const Extents weights{dice.flip() || kind == 2 ? channels : dice.between(12, 28),
                        kind == 2 ? 1 : channels, size, size};
  std::vector<Value*> inputs{x, graph.add_constant(dice.real(weights, -0.3, 0.3))};
  const Extents data = as_channels_first(*x->type.extents(), true);
  if (as_stored(conv.conv.output_dims(to_dims(data), to_dims(weights)), true) ==
      residual->type.shape) {
    conv.epilogue.steps.push_back({EpilogueStep::Kind::Add});
    inputs.resize(FusedConv::kFirstOperand);
    inputs.push_back(residual);
  }
  return graph.add(conv, inputs);
}

TEST(BandChains, GiveWhatTheirLayersGiveOneByOne) {
  int chained_steps = 0;
  for (unsigned seed = 0; seed < 16; ++seed) {
    Dice dice(seed);
    const Datum input =
        dice.real({dice.between(1, 2), dice.between(80, 100), dice.between(100, 300), 16});
    Graph graph;
    // The residual is in the arena, where it could be overwritten too early.
    Value* const residual = graph.add(Relu{}, {graph.add_input("x", Type::of(input.tensor()))});
    Value* x = residual;
    for (std::int64_t layers = dice.between(2, 4); layers > 0; --layers)
      x = add_random_layer(dice, graph, x, residual);
    graph.add_output("y", dice.flip() ? x : graph.add(Add{}, {x, x}));
    const auto program = std::make_shared<const Program>(Model{std::move(graph)});

    const Feed feed{{"x", input}};
    const Datum expected = Session(program, {1, KernelChoice::LibraryOnly}).run(feed)[0];
    for (const int threads : {1, 2}) {
      Session session(program, {threads});
      const Datum chained = session.run(feed)[0];
      EXPECT_TRUE(is_close(chained, expected, kSummed)) << seed;
      EXPECT_TRUE(chained.tensor() == session.run(feed, [](auto&&...) {})[0].tensor()) << seed;
    }
    chained_steps += count_chained_steps(program->graph(), input);
  }
  EXPECT_GE(chained_steps, 10);
}

TEST(BandChains, PassCodesFromLayerToLayer) {
  Dice dice(1);
  const Datum input = dice.real({1, 150, 150, 4});
  const Quantization codes{0.02F, 100};
  Graph graph;
  FusedConv expand{{.epilogue = {.output = codes}}, {}, true};
  Value* x = graph.add(expand, {graph.add_input("x", Type::of(input.tensor())),
                                graph.add_constant(dice.real({72, 4, 1, 1}))});
  FusedConv filter{{codes, {.output = codes}}, {{.pads = {1, 1, 1, 1}}, 72}, true};
  x = graph.add(filter,
                {x, graph.add_constant(dice.whole({72, 1, 3, 3}, ElementType::I8, -128, 127)),
                 nullptr, graph.add_constant(dice.real({72}, 0.001, 0.003))});
  FusedPool pool{
      {.window = {.kernel_shape = {3, 3}, .strides = {2, 2}}}, true, codes, {.output = codes}};
  graph.add_output("y", graph.add(pool, {x}));
  const auto program = std::make_shared<const Program>(Model{std::move(graph)});

  const Feed feed{{"x", input}};
  const Datum expected = Session(program, {1, KernelChoice::LibraryOnly}).run(feed)[0];
  // A code that is one off moves the next layer's by less than one.
  EXPECT_TRUE(is_close(Session(program, {2}).run(feed)[0], expected, {0, 2}));
  EXPECT_EQ(count_chained_steps(program->graph(), input), 3);
}

TEST(BandChains, WriteIntoAConcatAsSingleLayersDo) {
  Dice dice(2);
  const Datum input = dice.real({2, 70, 66, 24});
  const Window padded{.kernel_shape = {3, 3}, .pads = {1, 1, 1, 1}};
  Graph graph;
  Value* const x = graph.add_input("x", Type::of(input.tensor()));
  const auto convolve = [&](Value* data, const Conv& conv, const Extents& weights) {
    return graph.add(FusedConv{{}, conv, true},
                     {data, graph.add_constant(dice.real(weights, -0.2, 0.2))});
  };
  Value* const chained = convolve(convolve(x, {}, {40, 24, 1, 1}), {padded, 40}, {40, 1, 3, 3});
  Value* const by_winograd = convolve(x, {padded}, {35, 24, 3, 3});
  Value* const narrow = convolve(x, {}, {5, 24, 1, 1});
  Value* const pooled = graph.add(FusedPool{{.window = padded}, true}, {x});
  Value* const joined = graph.add(Concat{3}, {chained, by_winograd, narrow, pooled});
  graph.add_output("y", graph.add(Add{}, {joined, joined}));
  const auto program = std::make_shared<const Program>(Model{std::move(graph)});

  const Feed feed{{"x", input}};
  const Datum expected = Session(program, {1, KernelChoice::LibraryOnly}).run(feed)[0];
  EXPECT_TRUE(is_close(Session(program, {2}).run(feed)[0], expected, {1e-4, 3e-4}));
  EXPECT_EQ(count_chained_steps(program->graph(), input), 2);
}

}  // namespace
}  // namespace ingot::test

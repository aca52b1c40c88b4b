#include "ir/interpreter.h"
#include "ir/ops/control/if.h"
#include "ir/ops/control/loop.h"
#include "ir/ops/control/optional.h"
#include "ir/ops/control/scan.h"
#include "ir/ops/control/sequence.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

using Values = std::vector<Value*>;
using Builder = std::function<Values(Graph&, const Values&)>;

const Type kCounter{ElementType::I64, Dims{}};
const Type kFlag{ElementType::Bool, Dims{}};
const Type kAnyFloats{ElementType::F32};
const Type kFloatList{.element = ElementType::F32, .is_sequence = true};

Type floats_of(Dims dims) { return {ElementType::F32, std::move(dims)}; }
Tensor number(std::int64_t value) { return Tensor::scalar(value); }
Datum list_of(const std::vector<Tensor>& items) { return Sequence{ElementType::F32, items}; }

Graph make_graph(const Types& inputs, const Builder& build, Graph::Role role = Graph::Role::Main) {
  Graph graph(role);
  Values values;
  for (const Type& type : inputs) values.push_back(graph.add_input("", type));
  for (Value* output : build(graph, values)) graph.add_output("", output);
  return graph;
}

/// Adds a node with one body for each builder.
Values add_with_bodies(Graph& graph, Operator op, Values inputs, std::size_t outputs,
                       const Types& body_inputs, const std::vector<Builder>& builders) {
  NodeSpec spec{std::move(op), std::move(inputs), outputs};
  for (const Builder& build : builders) {
    spec.bodies.push_back(make_graph(body_inputs, build, Graph::Role::Body));
  }
  return graph.add_node(std::move(spec)).outputs();
}

std::string output_type(const Graph& graph, std::size_t i = 0) {
  return to_string(graph.outputs()[i].value->type);
}

std::vector<Datum> run(const Graph& graph, const std::vector<Datum>& inputs) {
  return interpret(graph, inputs);
}

Value* join(Graph& graph, const Values& tensors, ConcatFromSequence how = {}) {
  return graph.add(how, {graph.add(SequenceConstruct{}, tensors)});
}

Values identity(Graph& /*graph*/, const Values& inputs) { return inputs; }

/// Yields its second input, or else that input joined with itself along axis 1.
Graph branching(const Type& condition, const Type& data) {
  const Builder doubled = [](Graph& body, const Values& in) -> Values {
    return {join(body, {in[0], in[0]}, {.axis = 1, .new_axis = true})};
  };
  return make_graph({condition, data}, [&](Graph& graph, const Values& in) {
    return add_with_bodies(graph, If{}, in, 1, {kAnyFloats}, {identity, doubled});
  });
}

TEST(If, BranchesMayDifferInRank) {
  const Graph graph = branching(kFlag, floats_of({2}));
  const Tensor x = floats({2}, {1, 2});
  EXPECT_EQ(output_type(graph), "f32[...]");
  EXPECT_TRUE(is_close(run(graph, {Tensor::scalar(true), x})[0], x));
  EXPECT_TRUE(is_close(run(graph, {Tensor::scalar(false), x})[0], floats({2, 2}, {1, 1, 2, 2})));
}

TEST(If, AKnownConditionGivesThatBranchsType) {
  EXPECT_EQ(output_type(branching({ElementType::Bool, Dims{}, Dims{1}}, floats_of({2}))), "f32[2]");
  EXPECT_EQ(output_type(branching({ElementType::Bool, Dims{}, Dims{0}}, floats_of({2}))),
            "f32[2, ?]");
}

TEST(If, AShapeErrorCountsOnlyWhenItsBranchRuns) {
  const Graph graph = branching(kFlag, floats_of({}));
  const Tensor x = Tensor::scalar(1.0F);
  EXPECT_TRUE(is_close(run(graph, {Tensor::scalar(true), x})[0], x));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "axis", [&] { run(graph, {Tensor::scalar(false), x}); }));
}

TEST(If, RefusesAConditionOfSeveralElements) {
  const Graph graph = branching({ElementType::Bool}, floats_of({1}));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "one element", [&] {
    run(graph, {Tensor::zeros(ElementType::Bool, {2}), floats({1}, {1})});
  }));
}

/// Appends its captured rows to the carried ones in each iteration, and scans the captured ones.
Graph appending_loop(const Type& trip_count) {
  const Builder append = [](Graph& body, const Values& in) -> Values {
    return {in[1], join(body, {in[2], in[3]}), in[3]};
  };
  const Type rows = floats_of({1, Dim::symbol("n")});
  return make_graph({trip_count, kFlag, rows}, [&](Graph& graph, const Values& in) {
    return add_with_bodies(graph, Loop{3}, {in[0], in[1], in[2], in[2]}, 2,
                           {kCounter, kFlag, kAnyFloats, kAnyFloats}, {append});
  });
}

TEST(Loop, CarriedShapesMayGrow) {
  const Graph graph = appending_loop(kCounter);
  EXPECT_EQ(output_type(graph, 0), "f32[?, n]");
  EXPECT_EQ(output_type(graph, 1), "f32[?, 1, n]");
  EXPECT_EQ(to_string(graph.nodes().front().bodies[0].inputs()[2].value->type), "f32[?, n]");
  const auto results = run(graph, {number(2), Tensor::scalar(true), floats({1, 2}, {1, 2})});
  EXPECT_TRUE(is_close(results[0], floats({3, 2}, {1, 2, 1, 2, 1, 2})));
  EXPECT_TRUE(is_close(results[1], floats({2, 1, 2}, {1, 2, 1, 2})));
}

TEST(Loop, WithoutIterationsScanOutputsKeepTheirOtherSizes) {
  const Graph graph = appending_loop(kCounter);
  const Tensor x = floats({1, 3}, {1, 2, 3});
  for (const auto& [count, condition] : {std::pair(0, true), {-1, true}, {5, false}}) {
    const auto results = run(graph, {number(count), Tensor::scalar(condition), x});
    EXPECT_TRUE(is_close(results[0], x));
    EXPECT_TRUE(is_close(results[1], floats({0, 1, 3}, {})));
  }
}

TEST(Loop, TheBodysConditionEndsItOnlyIfTheLoopHasOne) {
  const Builder stop = [](Graph& body, const Values& in) -> Values {
    return {body.add_constant(Tensor::scalar(false)), in[0]};
  };
  const auto iterations = [&](bool has_condition) {
    return make_graph({}, [&](Graph& graph, const Values& /*in*/) {
      const Values inputs{graph.add_constant(number(3)),
                          has_condition ? graph.add_constant(Tensor::scalar(true)) : nullptr};
      return add_with_bodies(graph, Loop{}, inputs, 1, {kCounter, kFlag}, {stop});
    });
  };
  EXPECT_EQ(output_type(iterations(true)), "i64[?]");
  EXPECT_TRUE(is_close(run(iterations(true), {})[0], integers({0})));
  EXPECT_EQ(output_type(iterations(false)), "i64[3]");
  EXPECT_TRUE(is_close(run(iterations(false), {})[0], integers({0, 1, 2})));
}

TEST(Loop, TheBodyDoesNotSeeACarriedValuesFirstContents) {
  const Builder keep_counter = [](Graph& /*body*/, const Values& in) -> Values {
    return {in[1], in[0]};
  };
  const Graph graph = make_graph({kCounter}, [&](Graph& main, const Values& in) {
    return add_with_bodies(main, Loop{3}, {in[0], nullptr, main.add_constant(number(7))}, 1,
                           {kCounter, kFlag, kCounter}, {keep_counter});
  });
  EXPECT_FALSE(graph.nodes().front().bodies[0].inputs()[2].value->type.contents);
  EXPECT_TRUE(is_close(run(graph, {number(3)})[0], number(2)));
}

TEST(Loop, AppendingToASequenceSharesTheElements) {
  const Builder append = [](Graph& body, const Values& in) -> Values {
    return {in[1], body.add(SequenceInsert{}, {in[2], in[3]})};
  };
  const Graph graph = make_graph({kCounter, kAnyFloats}, [&](Graph& main, const Values& in) {
    return add_with_bodies(main, Loop{3}, {in[0], nullptr, main.add(SequenceEmpty{}, {}), in[1]}, 1,
                           {kCounter, kFlag, kFloatList, kAnyFloats}, {append});
  });
  const Tensor x = floats({2}, {1, 2});
  const Sequence list = run(graph, {number(3), x})[0].sequence();
  ASSERT_EQ(list.items.size(), 3U);
  for (const Tensor& item : list.items) EXPECT_EQ(item.data(), x.data());
}

Graph scanning(const Scan& scan, const Types& inputs) {
  return make_graph(inputs, [&](Graph& graph, const Values& in) {
    return add_with_bodies(graph, scan, in, in.size(), Types(in.size(), kAnyFloats), {identity});
  });
}

TEST(Scan, FollowsAxesAndDirections) {
  const Type type = floats_of({2, Dim::symbol("n")});
  const Tensor x = floats({2, 3}, {1, 2, 3, 4, 5, 6});
  const Graph columns = scanning({.scan_input_axes = {-1}, .scan_input_directions = {1}}, {type});
  EXPECT_EQ(output_type(columns), "f32[n, 2]");
  EXPECT_TRUE(is_close(run(columns, {x})[0], floats({3, 2}, {3, 6, 2, 5, 1, 4})));
  EXPECT_TRUE(is_close(run(columns, {floats({2, 0}, {})})[0], floats({0, 2}, {})));
  const Graph rows = scanning({.scan_output_axes = {1}, .scan_output_directions = {1}}, {type});
  EXPECT_TRUE(is_close(run(rows, {x})[0], floats({3, 2}, {4, 1, 5, 2, 6, 3})));
}

TEST(Scan, RefusesWhatDoesNotFit) {
  // Shapes count only once it runs, since it may stand in a branch that never does.
  const Graph scalar = scanning({}, {floats_of({})});
  EXPECT_TRUE(raises(ErrorKind::Invalid, "axis", [&] { run(scalar, {floats({}, {1})}); }));
  const Graph pair =
      scanning({.own_inputs = 2, .num_scan_inputs = 2}, {floats_of({1}), floats_of({2})});
  EXPECT_TRUE(raises(ErrorKind::Invalid, "lengths 1 and 2",
                     [&] { run(pair, {floats({1}, {1}), floats({2}, {1, 2})}); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "num_scan_inputs",
                     [] { scanning({.num_scan_inputs = 2}, {kAnyFloats}); }));
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "own_inputs", [] { scanning({.own_inputs = 2}, {kAnyFloats}); }));
}

TEST(SequenceMap, AnEmptySequenceGetsTheBodysElementType) {
  const Builder constant = [](Graph& body, const Values& /*in*/) -> Values {
    return {body.add_constant(number(1))};
  };
  const Graph graph = make_graph({kFloatList, kFloatList}, [&](Graph& main, const Values& in) {
    return add_with_bodies(main, SequenceMap{2}, in, 1, {kAnyFloats, kAnyFloats}, {constant});
  });
  EXPECT_TRUE(is_close(run(graph, {list_of({}), list_of({})})[0], Sequence{ElementType::I64, {}}));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "lengths 0 and 1",
                     [&] { run(graph, {list_of({}), list_of({floats({}, {1})})}); }));
}

Datum run_node(const Operator& op, const Types& types, const std::vector<Datum>& inputs) {
  const Builder build = [&](Graph& graph, const Values& in) -> Values {
    return {graph.add(op, in)};
  };
  return run(make_graph(types, build), inputs)[0];
}

TEST(Sequence, PositionsAreChecked) {
  const Tensor a = floats({1}, {1});
  const Tensor b = floats({2}, {2, 3});
  const auto at = [&](const Operator& op, std::int64_t position) {
    return run_node(op, {kFloatList, kCounter}, {list_of({a, b}), number(position)});
  };
  EXPECT_TRUE(is_close(at(SequenceAt{}, -2), a));
  EXPECT_TRUE(is_close(at(SequenceErase{}, -2), list_of({b})));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "outside", [&] { at(SequenceAt{}, 2); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "outside", [&] { at(SequenceErase{}, -3); }));
  EXPECT_TRUE(is_close(
      run_node(SequenceInsert{}, {kFloatList, kAnyFloats, kCounter}, {list_of({a}), b, number(1)}),
      list_of({a, b})));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "outside",
                     [] { run_node(SequenceErase{}, {kFloatList}, {list_of({})}); }));
}

TEST(Sequence, SplitsAndJoins) {
  const Tensor x = floats({2, 3}, {1, 2, 3, 4, 5, 6});
  const Datum pieces = evaluate_all(SplitToSequence{.axis = 1}, {x, number(2)}, 1)[0];
  EXPECT_TRUE(is_close(pieces, list_of({floats({2, 2}, {1, 2, 4, 5}), floats({2, 1}, {3, 6})})));
  EXPECT_TRUE(is_close(run_node(ConcatFromSequence{.axis = -1}, {kFloatList}, {pieces}), x));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "cannot be joined",
                     [&] { run_node(ConcatFromSequence{}, {kFloatList}, {pieces}); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "empty sequence",
                     [] { run_node(ConcatFromSequence{}, {kFloatList}, {list_of({})}); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "add up",
                     [&] { evaluate_all(SplitToSequence{}, {x, integers({1, 2})}, 1); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "positive",
                     [&] { evaluate_all(SplitToSequence{}, {x, number(0)}, 1); }));
}

TEST(Optional, AnEmptyOneHasNoElementToGet) {
  const Type maybe{.element = ElementType::F32, .is_optional = true};
  EXPECT_TRUE(run_node(Optional{ElementType::F32}, {}, {}).is_none());
  EXPECT_TRUE(raises(ErrorKind::Invalid, "is empty",
                     [&] { run_node(OptionalGetElement{}, {maybe}, {Datum()}); }));
}

}  // namespace
}  // namespace ingot::test

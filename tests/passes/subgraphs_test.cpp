#include "ir/ops/control/if.h"
#include "ir/ops/control/loop.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/shape/shape.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class Subgraphs : public RewriteTest {
 protected:
  /// A body with an input like each of the values, named a, b and so on.
  static Graph body_on(const std::vector<Value*>& values) {
    Graph body(Graph::Role::Body);
    char name = 'a';
    for (const Value* value : values) body.add_input(std::string(1, name++), value->type);
    return body;
  }

  /// The branch that applies `op` to its first and last input.
  static Graph branch(const Operator& op, const std::vector<Value*>& captures) {
    Graph body = body_on(captures);
    Value* inner = body.add(op, {body.inputs().front().value, body.inputs().back().value});
    inner->origin.tensor = "inner";
    body.add_output("r", body.add(Tanh{}, {inner}));
    return body;
  }

  Value* choose(Value* condition, const Operator& yes, const Operator& no,
                const std::vector<Value*>& captures) {
    NodeSpec spec{If{}, captures};
    spec.inputs.insert(spec.inputs.begin(), condition);
    spec.bodies.push_back(branch(yes, captures));
    spec.bodies.push_back(branch(no, captures));
    return graph.add_node(std::move(spec)).output();
  }
};

TEST_F(Subgraphs, AnIfWithAKnownConditionIsInlined) {
  Value* x = input("x", {3});
  Value* is_three = add(Equal{}, {add(Shape{}, {x}), list({3})});
  Value* y = choose(is_three, Add{}, Sub{}, {x, weights({3})});
  output(choose(constant(Tensor::scalar(false)), Add{}, Mul{}, {y, x}));
  EXPECT_EQ(simplified(), R"(
%1 = Add(x, f32[3])
%2 = Tanh(%1)
%3 = Mul(%2, x)
%4 = Tanh(%3)
return y=%4
)");
  EXPECT_NE(result.nodes().front().output()->origin.tensor,
            std::next(result.nodes().begin(), 2)->output()->origin.tensor);
}

TEST_F(Subgraphs, ConstantsMoveInAndUnreadCapturesGo) {
  Value* x = input("x", {3});
  Value* one = add(Add{}, {number(0.5), number(0.5)});
  output(
      choose(input("c", {}, {}, ElementType::Bool), Mul{}, Sub{}, {x, add(Relu{}, {x}), x, one}));
  simplified();
  ASSERT_EQ(result.nodes().size(), 1U);
  const Node& node = result.nodes().front();
  EXPECT_EQ(node.inputs().size(), 2U);
  EXPECT_EQ(node.bodies[If::kThen].nodes().size(), 1U);
  EXPECT_EQ(node.bodies[If::kElse].nodes().size(), 2U);
}

TEST_F(Subgraphs, ALoopKeepsItsOwnConstantInputs) {
  Value* x = input("x", {3});
  const std::vector<Value*> inputs{constant(Tensor::scalar<std::int64_t>(3)),
                                   constant(Tensor::scalar(true)),
                                   weights({3}),
                                   x,
                                   weights({3}),
                                   x};
  Graph body = body_on(inputs);
  const auto in = [&](std::size_t i) { return body.inputs()[i].value; };
  body.add_output("go", in(1));
  body.add_output(
      "next", body.add(Sub{}, {body.add(Mul{}, {body.add(Add{}, {in(2), in(3)}), in(4)}), in(5)}));
  NodeSpec spec{Loop{3}, inputs};
  spec.bodies.push_back(std::move(body));
  output(graph.add_node(std::move(spec)).output());
  EXPECT_TRUE(simplified().starts_with("\n%1 = Loop(i64[], bool[], f32[3], x)\n"));
}

TEST_F(Subgraphs, ABranchThatCannotRunStaysInItsIf) {
  output(choose(constant(Tensor::scalar(true)), Add{}, Add{}, {input("x", {3}), input("z", {2})}));
  simplify(graph);
  ASSERT_EQ(graph.nodes().size(), 1U);
  EXPECT_TRUE(graph.nodes().front().op().is<If>());
}

}  // namespace
}  // namespace ingot::test

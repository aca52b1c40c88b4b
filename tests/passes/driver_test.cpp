// The matcher and the driver, through rules that exist only here.
#include "ir/graph_text.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/ops/shape/reshape.h"
#include "passes/rewrite/pass.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class Driver : public RewriteTest {
 protected:
  template <class Rule>
  std::string after() {
    PassLog log;
    run_passes({rewrite_pass<Rule>("test", "")}, graph, {}, log);
    return "\n" + to_text(graph, GraphDetail::Structure);
  }
};

struct HalfSwish {
  Capture x;
  Pattern pattern() const { return x * op<Sigmoid>(x) * 0.5; }
  Rewrite rewrite(const Match& match, Patch& patch) const { return patch.add(Abs{}, {match[x]}); }
};

TEST_F(Driver, MatchesAnyOperandOrderButNoLookalike) {
  Value* x = input("x", {2});
  Value* other = input("other", {2});
  const auto formula = [&](Value* gated, const Tensor& factor) {
    output(add(Mul{}, {constant(factor), add(Mul{}, {add(Sigmoid{}, {x}), gated})}));
  };
  formula(x, Tensor::scalar(0.5F));
  formula(other, Tensor::scalar(0.5F));
  formula(x, Tensor::scalar(0.501F));
  formula(x, floats({1, 1}, {0.5F}));  // It raises the rank.
  after<HalfSwish>();
  EXPECT_EQ(graph.nodes().front().op().name(), "Abs");
  EXPECT_EQ(graph.nodes().size(), 10U);
}

/// Replaces the inner value too.
struct ReplaceBoth {
  Capture x, other, inner;
  Pattern pattern() const { return op<Relu>(x).as(inner) - other; }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    Value* first = patch.add(Mul{}, {match[x], match[other]});
    patch.replace(match[inner], first);
    return patch.add(Neg{}, {first});
  }
};

TEST_F(Driver, MovesEarlierReadersOfASecondReplacedValue) {
  Value* x = input("x", {2});
  Value* inner = add(Relu{}, {x});
  output(add(Exp{}, {inner}));
  output(add(Sub{}, {inner, x}));
  EXPECT_EQ(after<ReplaceBoth>(),
            "\n%1 = Mul(x, x)\n%2 = Neg(%1)\n%3 = Exp(%1)\nreturn y=%3, y1=%2\n");
}

TEST_F(Driver, RefusesAPatchThatWouldMakeACycle) {
  Value* inner = add(Relu{}, {input("x", {2})});
  output(add(Sub{}, {inner, add(Exp{}, {inner})}));
  EXPECT_EQ(after<ReplaceBoth>(), "\n%1 = Relu(x)\n%2 = Exp(%1)\n%3 = Sub(%1, %2)\nreturn y=%3\n");
}

struct ThroughFlatten {
  Capture x;
  Pattern pattern() const { return op<Exp>(op<Flatten>(op<Log>(x)) | op<Flatten>(x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const { return patch.add(Abs{}, {match[x]}); }
};

TEST_F(Driver, KeepsACheapProducerButNeverRepeatsACostlyOne) {
  Value* flat = add(Flatten{}, {add(Log{}, {input("x", {2, 2})})});
  output(flat);
  output(add(Exp{}, {flat}));
  EXPECT_EQ(after<ThroughFlatten>(),
            "\n%1 = Log(x)\n%2 = Flatten(%1)\n%3 = Abs(%1)\nreturn y=%2, y1=%3\n");
}

}  // namespace
}  // namespace ingot::test

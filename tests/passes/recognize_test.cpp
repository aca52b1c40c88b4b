#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

/// Lets a test write a formula as one.
class Recognize : public RewriteTest {
 protected:
  struct Term {
    Recognize* test;
    Value* value;

    Term apply(const Operator& op, std::vector<Value*> more = {}) const {
      more.insert(more.begin(), value);
      return {test, test->add(op, more)};
    }
    Term number(double n) const {
      return {test, test->constant(convert(Tensor::scalar(n), value->type.element))};
    }
    Term reduce(const Operator& op, const Extents& axes = {-1}) const {
      return apply(op, {test->constant(Tensor::vector(axes))});
    }
    Term mean(const Extents& axes = {-1}) const { return reduce(ReduceMean{}, axes); }
    Term reshape(const Extents& shape) const { return reduce(Reshape{}, shape); }
    Term pow(double n) const { return apply(Pow{}, {number(n).value}); }
    Term clip(double low, double high) const {
      return apply(Clip{}, {number(low).value, number(high).value});
    }
    Term operator+(Term b) const { return apply(Add{}, {b.value}); }
    Term operator-(Term b) const { return apply(Sub{}, {b.value}); }
    Term operator*(Term b) const { return apply(Mul{}, {b.value}); }
    Term operator/(Term b) const { return apply(Div{}, {b.value}); }
    Term operator+(double n) const { return *this + number(n); }
    Term operator*(double n) const { return *this * number(n); }
    Term operator/(double n) const { return *this / number(n); }
  };

  /// A new input with a free batch size.
  Term fresh(const Extents& shape = {4, 4, 8}, ElementType type = ElementType::F32) {
    return {this, input(formatted("x{}", graph.inputs().size()), shape, {0}, type)};
  }
  Term fixed(const Extents& shape) { return {this, weights(shape)}; }
  void give(Term term) { output(term.value); }

  /// The operators that are left, in order.
  std::string operators(Tolerance tolerance = {1e-4, 1e-4}) {
    simplified({}, tolerance);
    std::vector<std::string> names;
    for (const Node& node : result.nodes()) names.emplace_back(node.op().name());
    return join(names);
  }
  bool keeps(std::string_view name) { return operators().find(name) != std::string::npos; }
};

TEST_F(Recognize, GeluInAnyGrouping) {
  Term x = fresh();
  give(x * ((x / 1.41421356).apply(Erf{}) + 1) * 0.5);
  x = fresh();
  give((x * 0.5) * (x.number(1) + (x * 0.7071).apply(Erf{})));
  x = fresh();
  give(((x * 0.70710678).apply(Erf{}) * 0.5 + 0.5) * x);
  x = fresh();
  give(x / 2 * (((x + x.pow(3) * 0.044715) * 0.7978845608).apply(Tanh{}) + 1));
  x = fresh();
  give(x * 0.5 * ((x * 0.7979 * (x * 0.044715 * x + 1)).apply(Tanh{}) + 1));
  EXPECT_EQ(operators({1e-5, 1e-5}), "Gelu, Gelu, Gelu, Gelu, Gelu");
}

TEST_F(Recognize, GeluOfASumStopsAtTheSum) {
  const Term x = fresh() * 4 + fresh();
  give(x * ((x / 1.41421356).apply(Erf{}) + 1) * 0.5);
  EXPECT_EQ(operators(), "Mul, Add, Gelu");
}

TEST_F(Recognize, NoGeluWithAnotherConstantOrTensor) {
  for (const auto& [divisor, one, half] : {std::array{2.0, 1.0, 0.5},
                                           {1.41421356, 0.5, 0.5},
                                           {1.41421356, 1.0, 0.75},
                                           {1.4140625, 1.0, 0.5}}) {
    const Term x = fresh();
    give(x * ((x / divisor).apply(Erf{}) + one) * half);
  }
  give(fresh() * ((fresh() / 1.41421356).apply(Erf{}) + 1) * 0.5);
  EXPECT_FALSE(keeps("Gelu"));
}

TEST_F(Recognize, RoundedConstantsCountInAHalfModel) {
  const Term x = fresh({2, 8}, ElementType::F16);
  give(x * ((x / 1.4140625).apply(Erf{}) + 1) * 0.5);
  EXPECT_EQ(operators({2e-3, 2e-3}), "Cast, Gelu, Cast");
}

TEST_F(Recognize, NoActivationWhoseInnerValueIsAnOutput) {
  const Term x = fresh();
  const Term gate = x.apply(Sigmoid{});
  give(gate);
  give(x * gate);
  EXPECT_EQ(operators(), "Sigmoid, Mul");
  EXPECT_TRUE(declined("also needed"));
}

TEST_F(Recognize, SwishAndMish) {
  Term x = fresh();
  give(x.apply(Sigmoid{}) * x);
  x = fresh();
  give(x * (x * 1.702).apply(Sigmoid{}));
  x = fresh();
  give(x / (x.apply(Neg{}).apply(Exp{}) + 1));
  x = fresh();
  give(x * x.apply(Softplus{}).apply(Tanh{}));
  x = fresh();
  give((x.apply(Exp{}) + 1).apply(Log{}).apply(Tanh{}) * x);
  EXPECT_EQ(operators(), "Swish, Swish, Swish, Mish, Mish");
}

TEST_F(Recognize, HardSwishAndHardSigmoid) {
  Term x = fresh() * 5;
  give(x * (x + 3).clip(0, 6) / 6);
  x = fresh() * 5;
  give((x + 3).clip(0, 6) * (1.0 / 6) * x);
  x = fresh();
  give(x * x.apply(HardSigmoid{.alpha = 1.0F / 6, .beta = 0.5F}));
  give((fresh() * 2 + 0.5).clip(0, 1));
  give((fresh() * 5 + 3).apply(Relu{}).apply(Min{}, {x.number(6).value}) / 6);
  EXPECT_EQ(operators(), "Mul, HardSwish, Mul, HardSwish, HardSwish, HardSigmoid, HardSigmoid");
}

TEST_F(Recognize, NoHardSwishWithOtherBounds) {
  Term x = fresh() * 5;
  give(x * (x + 3).clip(0, 5) / 6);
  x = fresh() * 5;
  give(x * (x + 2).clip(0, 6) / 6);
  x = fresh();
  give(x * x.apply(HardSigmoid{}));
  EXPECT_FALSE(keeps("HardSwish"));
}

TEST_F(Recognize, LayerNormAsTorchTensorFlowAndFlaxWriteIt) {
  Term x = fresh();
  const Term centered = x - x.mean();
  give(centered / (centered.pow(2).mean() + 1e-5).apply(Sqrt{}) * fixed({8}) + fixed({8}));

  x = fresh();
  Term mean = x.mean({1, 2});
  const Term difference = x - mean;
  const Term factor =
      ((difference * difference).mean({1, 2}) + 1e-3).apply(Sqrt{}).apply(Reciprocal{}) *
      fixed({4, 8});
  give(x * factor + (fixed({8}) - mean * factor));

  x = fresh({4, 8});
  const ReduceSum sum{.keepdims = false};
  mean = x.reduce(sum) * 0.125;
  const Term variance = x.number(0).apply(Max{}, {((x * x).reduce(sum) / 8 - mean * mean).value});
  const auto column = [](Term term) { return term.reduce(Unsqueeze{}, {1}); };
  give((x - column(mean)) * ((column(variance) + 1e-6).pow(-0.5) * fixed({1, 8})) + fixed({1, 8}));
  EXPECT_EQ(operators(), "LayerNormalization, LayerNormalization, LayerNormalization");
}

TEST_F(Recognize, RmsNorm) {
  const Term x = fresh();
  give(fixed({8}) * (x * (x.number(1) / (x.pow(2).mean() + 1e-6).apply(Sqrt{}))));
  EXPECT_EQ(operators(), "RMSNormalization");
}

TEST_F(Recognize, NoNormalizationOverChannels) {
  const Term x = fresh();
  const Term centered = x - x.mean({1});
  give(centered / (centered.pow(2).mean({1}) + 1e-5).apply(Sqrt{}));
  EXPECT_FALSE(keeps("Normalization"));
  EXPECT_TRUE(declined("not the last ones"));
}

TEST_F(Recognize, NoNormalizationWithOtherStatistics) {
  Term x = fresh();
  give((x - x.mean({1})) / ((x - x.mean()).pow(2).mean() + 1e-5).apply(Sqrt{}));
  x = fresh();
  give(x / ((x * x).reduce(ReduceSum{}) / 7 + 1e-5).apply(Sqrt{}));
  x = fresh();
  give(x / (x.pow(2).mean().apply(Sqrt{}) + 1e-2));
  // Without its axis, each row's statistic meets a column.
  x = {this, input("square", {4, 4})};
  give(x / (x.pow(2).reduce(ReduceMean{.keepdims = false}) + 1e-5).apply(Sqrt{}));
  EXPECT_FALSE(keeps("Normalization"));
}

TEST_F(Recognize, GroupNorm) {
  Term x = fresh({2, 6, 3, 5});
  const auto restore = [&](Term term) { return term.apply(Reshape{}, {x.apply(Shape{}).value}); };
  give(restore(x.reshape({0, 2, 45}).apply(InstanceNormalization{}, {weights({2}), weights({2})})) *
           fixed({6, 1, 1}) +
       fixed({6, 1, 1}));
  x = fresh({2, 6, 3, 5});
  const Term groups = x.reshape({0, 3, 2, 3, 5});
  const Term centered = groups - groups.mean({2, 3, 4});
  give(restore(centered / (centered.pow(2).mean({2, 3, 4}) + 1e-5).apply(Sqrt{})));
  EXPECT_EQ(operators(), "GroupNormalization, GroupNormalization");
}

TEST_F(Recognize, NoGroupNormWhereGroupsCutChannels) {
  const Term x = fresh({2, 6, 4});
  give(x.reshape({0, 4, 6})
           .apply(InstanceNormalization{}, {weights({4}), weights({4})})
           .reshape({0, 6, 4}));
  EXPECT_FALSE(keeps("GroupNormalization"));
}

TEST_F(Recognize, Softmax) {
  const Term x = fresh();
  const Term exp = (x - x.reduce(ReduceMax{}, {1})).apply(Exp{});
  give(exp.reduce(ReduceSum{}, {1}).apply(Reciprocal{}) * exp);
  EXPECT_EQ(operators(), "Softmax");
}

TEST_F(Recognize, SoftmaxWhoseMaximumStartsFromMinusInfinity) {
  const Term x = fresh();
  const Term maximum =
      x.reduce(ReduceMax{.keepdims = false}).apply(Max{}, {x.number(-INFINITY).value});
  const Term exp = (x - maximum.reduce(Unsqueeze{})).apply(Exp{});
  give(exp / exp.reduce(ReduceSum{}));
  EXPECT_EQ(operators(), "Softmax");
}

TEST_F(Recognize, NoSoftmaxThatCouldOverflowOrMixesAxes) {
  Term exp = fresh().apply(Exp{});
  give(exp / exp.reduce(ReduceSum{}));
  const Term x = fresh();
  exp = (x - x.reduce(ReduceMax{}, {1})).apply(Exp{});
  give(exp / exp.reduce(ReduceSum{}));
  EXPECT_FALSE(keeps("Softmax"));
  EXPECT_TRUE(declined("overflows"));
}

}  // namespace
}  // namespace ingot::test

#include <limits>
#include <random>

#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/registry.h"
#include "ir/strided_copy.h"
#include "runtime/kernels/elementwise/kernel.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

using Limits = std::numeric_limits<float>;

Operator make(std::string_view name) { return Registry::builtin().make(name, {}); }

/// Zeros, infinities, NaN, and both signs of every magnitude up to `largest`.
Tensor awkward_values(float largest, float ratio) {
  std::vector<float> values{Limits::quiet_NaN(), 0, Limits::infinity(), 0.5F, 1, 1.5F, 2.5F};
  values.push_back(1 / largest);
  while (values.back() * ratio < largest) values.push_back(values.back() * ratio);
  for (std::size_t i = 1, count = values.size(); i < count; ++i) values.push_back(-values[i]);
  return Tensor::vector(values);
}

/// A shape that broadcasts to `shape`.
Extents shrink(Extents shape, std::mt19937& random) {
  for (std::int64_t& size : shape) size = random() % 3 == 0 ? 1 : size;
  if (!shape.empty() && random() % 4 == 0) shape.erase(shape.begin());
  return shape;
}

std::vector<Tensor> random_inputs(const Operator& op, ElementType type, const Extents& shape,
                                  std::mt19937& random) {
  const Arity arity = op.signature().inputs;
  const std::size_t count = arity.most == kVariadic ? 2 + (random() % 3) : arity.most;
  // Divisors and bases stay positive, and bools within 0 and 1.
  const double low = type == ElementType::Bool ? 0 : op.is<Div>() || op.is<Pow>() ? 1 : -3;
  std::vector<Tensor> inputs;
  for (std::size_t i = 0; i < count; ++i) {
    const Extents own = op.is<PRelu>() && i == 0 ? shape : shrink(shape, random);
    inputs.push_back(random_tensor(own, random(), low, type == ElementType::Bool ? 1 : 3, type));
  }
  return inputs;
}

const std::vector<Extents> kShapes{{},          {37}, {3, 5, 2}, {2, 3, 4, 19}, {2, 3, 2, 3, 16},
                                   {7, 33, 151}};

TEST(ElementwiseKernel, BroadcastsEveryOperatorAndType) {
  std::mt19937 random(1);
  for (const ElementType type :
       {ElementType::F32, ElementType::I64, ElementType::I32, ElementType::Bool}) {
    for (const std::string_view name : elementwise::operators_for(type)) {
      const Operator op = make(name);
      for (const Extents& shape : kShapes) {
        const std::vector<Tensor> inputs = random_inputs(op, type, shape, random);
        EXPECT_TRUE(kernel_matches_reference({op, inputs, inputs.size()}, "vector")) << name;
      }
    }
  }
}

TEST(ElementwiseKernel, SelectsFromEveryType) {
  std::mt19937 random(2);
  for (const ElementType type :
       {ElementType::F32, ElementType::F16, ElementType::I64, ElementType::I32}) {
    for (int trial = 0; trial < 24; ++trial) {
      const Extents& shape = kShapes[trial % kShapes.size()];
      std::vector<Tensor> inputs = random_inputs(make("Where"), type, shape, random);
      inputs[0] = random_tensor(inputs[0].shape(), random(), 0, 1, ElementType::Bool);
      EXPECT_TRUE(kernel_matches_reference({make("Where"), inputs, 3}, "vector"));
    }
  }
}

TEST(ElementwiseKernel, IsAccurateOnEveryMagnitudeAndCarriesNan) {
  const Tensor dense = awkward_values(1e37F, 1.03F);
  const Tensor sparse = awkward_values(10, 3);
  for (const std::string_view name : elementwise::operators_for(ElementType::F32)) {
    KernelCase test{make(name), {dense}, 1, 1, {1e-6, 1e-37}};
    if (test.op.signature().inputs.most > 1) {
      const Tensor column = sparse.reshaped({sparse.size(), 1});
      test.inputs = {broadcasted(column, {sparse.size(), sparse.size()}), sparse};
      test.fed_inputs = 2;
    }
    if (test.op.is<Sin>() || test.op.is<Cos>()) test.tolerance.absolute = 1e-7;
    EXPECT_TRUE(kernel_matches_reference(test, "vector")) << name;
  }
}

TEST(ElementwiseKernel, RaisesToConstantPowers) {
  const Tensor x = awkward_values(1e8F, 1.7F);
  for (const float exponent : {2.0F, 3.0F, 4.0F, 0.5F, -0.5F, -1.0F, -2.0F, 1.0F, 0.3F}) {
    EXPECT_TRUE(kernel_matches_reference({Pow{}, {x, floats({1, 1}, {exponent})}, 1, 1, {1e-6, 0}},
                                         "vector"))
        << exponent;
  }
  EXPECT_TRUE(kernel_matches_reference({Pow{}, {x, integers({2})}}, "vector"));
  EXPECT_TRUE(kernel_matches_reference({Pow{}, {x, integers({5})}}, "reference"));
}

TEST(ElementwiseKernel, ComputesHalfFloatsInF32) {
  const Tensor x = random_tensor({3, 21}, 1, -2, 2, ElementType::F16);
  const Tensor y = random_tensor({21}, 2, -2, 2, ElementType::F16);
  EXPECT_TRUE(kernel_matches_reference({Mul{}, {x, y}}, "vector"));
  EXPECT_TRUE(kernel_matches_reference({Less{}, {x, y}}, "vector"));
}

TEST(ElementwiseKernel, WorksInPlace) {
  Graph graph;
  const Tensor x = random_tensor({5, 19}, 1);
  Value* input = graph.add_input("x", Type::of(x));
  Value* row = graph.add_constant(random_tensor({19}, 2));
  Value* value = graph.add(Sub{}, {row, graph.add(Neg{}, {input})});
  value = graph.add(make("Mean"), {row, value, input});
  value = graph.add(make("Softmax"), {graph.add(make("LogSoftmax"), {graph.add(Erf{}, {value})})});
  graph.add_output("y", graph.add(Neg{}, {value}));
  const auto program = std::make_shared<const Program>(Model{std::move(graph)});

  Session fast(program);
  Session reference(program, {.kernels = KernelChoice::ReferenceOnly});
  EXPECT_TRUE(is_close(fast.run({{"x", x}})[0], reference.run({{"x", x}})[0]));
  EXPECT_LT(fast.arena_bytes(), 2 * x.byte_size());
}

TEST(ElementwiseKernel, LeavesOneSidedIsInfToTheReference) {
  EXPECT_TRUE(kernel_matches_reference({IsInf{.detect_negative = false}, {awkward_values(2, 2)}},
                                       "reference"));
}

}  // namespace
}  // namespace ingot::test

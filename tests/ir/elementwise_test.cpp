#include <limits>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/broadcast_loop.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/elementwise/where.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr std::int64_t kBeyondDouble = (std::int64_t{1} << 60) + 1;

TEST(Elementwise, IntegersStayExactAndWrap) {
  EXPECT_EQ(evaluate(Add{}, {integers({kBeyondDouble, INT64_MAX}), integers({1})}),
            integers({kBeyondDouble + 1, INT64_MIN}));
  EXPECT_EQ(evaluate(Mul{}, {Tensor::scalar<std::int8_t>(100), Tensor::scalar<std::int8_t>(2)}),
            Tensor::scalar<std::int8_t>(-56));
  EXPECT_EQ(evaluate(Div{}, {integers({-7, 7, INT64_MIN}), integers({2, -2, -1})}),
            integers({-3, -3, INT64_MIN}));
  EXPECT_EQ(evaluate(Mod{}, {integers({-7, 7, INT64_MIN}), integers({2, -2, -1})}),
            integers({1, -1, 0}));
  EXPECT_EQ(evaluate(Pow{}, {integers({3, 2, -1, 1}), integers({39, -1, -3, -2})}),
            integers({4052555153018976267, 0, -1, 1}));
  EXPECT_EQ(evaluate(Abs{}, {integers({-kBeyondDouble, INT64_MIN})}),
            integers({kBeyondDouble, INT64_MIN}));
  EXPECT_EQ(evaluate(Relu{}, {integers({kBeyondDouble, -1})}), integers({kBeyondDouble, 0}));
  EXPECT_EQ(evaluate(Shrink{.bias = 1.5F, .lambd = 1}, {integers({kBeyondDouble, -4, 1})}),
            integers({kBeyondDouble - 2, -2, 0}));
  EXPECT_EQ(evaluate(Less{}, {Tensor::scalar<std::uint64_t>(1), Tensor::scalar(UINT64_MAX)}),
            Tensor::scalar(true));
  EXPECT_EQ(evaluate(BitShift{},
                     {Tensor::scalar<std::uint8_t>(3), Tensor::vector<std::uint8_t>({7, 8, 200})}),
            Tensor::vector<std::uint8_t>({128, 0, 0}));
}

TEST(Elementwise, CarriesNan) {
  const Tensor x = floats({2}, {kNan, 1});
  for (const Operator& op : std::vector<Operator>{Relu{}, Sign{}, Clip{}, Abs{}, Elu{}}) {
    EXPECT_TRUE(is_close(evaluate(op, {x}), x)) << op.name();
  }
  for (const Operator& op : std::vector<Operator>{Min{}, Max{}}) {
    EXPECT_TRUE(is_close(evaluate(op, {x, floats({2}, {0, kNan})}), floats({2}, {kNan, kNan})));
  }
}

TEST(Elementwise, SoftplusDoesNotOverflow) {
  EXPECT_EQ(evaluate(Softplus{}, {floats({2}, {1000, -1000})}), floats({2}, {1000, 0}));
}

TEST(Elementwise, BroadcastsEveryInput) {
  EXPECT_EQ(evaluate(Sub{}, {floats({2, 1}, {10, 20}), floats({3}, {1, 2, 3})}),
            floats({2, 3}, {9, 8, 7, 19, 18, 17}));
  EXPECT_EQ(evaluate(Mean{}, {floats({}, {3}), floats({2, 1}, {0, 3}), floats({2}, {0, 6})}),
            floats({2, 2}, {1, 3, 2, 4}));
  EXPECT_EQ(evaluate(Where{}, {Tensor::of<bool>({2, 1}, {true, false}), floats({2}, {1, 2}),
                               floats({}, {9})}),
            floats({2, 2}, {1, 2, 9, 9}));
  EXPECT_EQ(evaluate(Add{}, {floats({0, 1}, {}), floats({2}, {1, 2})}), floats({0, 2}, {}));
}

TEST(Elementwise, RefusesWhatHasNoMeaning) {
  const auto refuses = [](const Operator& op, const std::vector<Tensor>& in, const char* cause) {
    return raises(ErrorKind::Invalid, cause, [&] { evaluate(op, in); });
  };
  const Tensor pair = floats({2}, {1, 2});
  EXPECT_TRUE(refuses(Div{}, {integers({1}), integers({0})}, "divided by zero"));
  EXPECT_TRUE(refuses(Mod{}, {integers({1}), integers({0})}, "divided by zero"));
  EXPECT_TRUE(refuses(Pow{}, {integers({0}), integers({-1})}, "negative power"));
  EXPECT_TRUE(refuses(Add{}, {pair, floats({3}, {1, 2, 3})}, "broadcast"));
  EXPECT_TRUE(refuses(Add{}, {pair, integers({1})}, "one type"));
  EXPECT_TRUE(refuses(Max{}, {pair, Tensor(), pair}, "missing"));
  EXPECT_TRUE(refuses(Clip{}, {pair, pair}, "one number"));
  EXPECT_TRUE(refuses(PRelu{}, {floats({1}, {1}), pair}, "does not broadcast"));
}

TEST(BroadcastLoop, MergesAxesAndStartsAnywhere) {
  const BroadcastLoop loop({2, 3, 1, 4}, {{2, 3, 1, 4}, {2, 1, 1, 1}});
  std::vector<Extents> runs;
  loop.for_each_run(5, 20, [&](const BroadcastLoop::Run& run) {
    runs.push_back({run.output, run.inputs[0], run.inputs[1], run.count});
  });
  EXPECT_EQ(runs, (std::vector<Extents>{{5, 5, 0, 7}, {12, 12, 1, 8}}));
  EXPECT_EQ(loop.step(0), 1);
  EXPECT_EQ(loop.step(1), 0);
}

/// What the shape rule knows about the result for scalars, or an unknown Dim.
Dim content(const Operator& op, const Dims& arguments) {
  Types types;
  for (const Dim& argument : arguments) types.push_back({ElementType::I64, Dims{}, Dims{argument}});
  if (op.is<Where>()) types[0].element = ElementType::Bool;
  std::vector<Operand> operands;
  for (const Type& type : types) operands.push_back({&type});
  return op.infer(Operands(operands, 1))[0].contents.value_or(Dims(1))[0];
}

TEST(ElementwiseContents, FollowOnlyWhatIsCertain) {
  const Dim n = Dim::symbol("n");
  EXPECT_TRUE(content(Mul{}, {n + 1, 2}) == n + n + 2);
  EXPECT_TRUE(content(Div{}, {n * 6, 3}) == n * 2);
  EXPECT_TRUE(content(Equal{}, {n, -1}) == 0);
  EXPECT_TRUE(content(GreaterOrEqual{}, {n + 1, n}) == 1);
  EXPECT_TRUE(content(Max{}, {n, 0}) == n);
  EXPECT_TRUE(content(Where{}, {0, 1, n}) == n);
  EXPECT_TRUE(content(Equal{}, {n, 0}).is_unknown());
  EXPECT_TRUE(content(Equal{}, {n - 1, -1}).is_unknown());
  EXPECT_TRUE(content(Add{}, {INT64_MAX, 1}).is_unknown());
  EXPECT_TRUE(content(Div{}, {n, 0}).is_unknown());
}

TEST(ElementwiseContents, DivisionRoundsTowardsZero) {
  const Dim n = Dim::symbol("n");
  for (std::int64_t value = 0; value < 12; ++value) {
    for (const std::int64_t divisor : {3, -2}) {
      EXPECT_EQ(content(Div{}, {n - 5, divisor}).substitute({{"n", value}}).number(),
                (value - 5) / divisor);
    }
  }
}

TEST(Clip, IsAnActivationOnlyWithConstantBoundsInF32) {
  const Tensor six = Tensor::scalar(6.0F);
  const Type f32 = Type::of(six);
  const Type f64{ElementType::F64};
  const auto activation = [](const std::vector<Operand>& in) {
    return Clip{}.activation(Operands(in, 1));
  };
  EXPECT_EQ(activation({{&f32}, {}, {&f32, &six}}),
            (Activation{Activation::Kind::Clip, -kInfinity, 6}));
  EXPECT_EQ(activation({{&f32}, {&f32}, {&f32, &six}}), std::nullopt);
  EXPECT_EQ(activation({{&f64}}), std::nullopt);
}

}  // namespace
}  // namespace ingot::test

// Layers of one unit with linear activations, so that every result can be worked out by hand.
#include "ir/ops/recurrent/recurrent.h"

#include <cmath>

#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

template <class Layer>
Layer linear_layer(std::size_t activations) {
  Layer layer;
  layer.activations.emplace(activations, "Affine");
  return layer;
}

Tensor column(const std::vector<float>& values) {
  return floats({1, std::ssize(values), 1}, values);
}

TEST(RNN, RunsEachDirectionOverItsOwnLength) {
  auto layer = linear_layer<RNN>(2);
  layer.direction = Direction::Bidirectional;
  layer.layout = true;
  const std::vector<Datum> results =
      evaluate_all(layer,
                   {floats({3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}), floats({2, 1, 1}, {1, 1}),
                    floats({2, 1, 1}, {10, 10}), Tensor(), Tensor::vector<std::int32_t>({3, 2, 0}),
                    floats({3, 2, 1}, {0, 0, 0, 7, 9, 9})},
                   2);
  EXPECT_EQ(results[0].tensor(), floats({3, 3, 2, 1}, {1, 321, 12, 32, 123, 3,  //
                                                       4, 754, 45, 75, 0, 0,    //
                                                       0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(results[1].tensor(), floats({3, 2, 1}, {123, 321, 45, 754, 0, 0}));
}

TEST(GRU, ResetsBeforeOrAfterTheProduct) {
  // The update gate is 0.5 and the reset gate 2. The candidate's R is 3, with a bias of 1.
  const std::vector<Tensor> inputs{column({1}),       column({0.5F, 2, 0}),
                                   column({0, 0, 3}), floats({1, 6}, {0, 0, 0, 0, 0, 1}),
                                   Tensor(),          column({4})};
  auto layer = linear_layer<GRU>(2);
  EXPECT_EQ(evaluate(layer, inputs), floats({1, 1, 1, 1}, {(25 + 4) / 2.0F}));
  layer.linear_before_reset = true;
  EXPECT_EQ(evaluate(layer, inputs), floats({1, 1, 1, 1}, {(26 + 4) / 2.0F}));
}

TEST(LSTM, PeepsCouplesAndClips) {
  const auto states = [](const LSTM& layer, const Tensor& peepholes) {
    // Without peepholes the gates are i = 2, o = 3, f = 4 and c = 5, and the cell holds 10.
    const std::vector<Datum> results =
        evaluate_all(layer,
                     {column({1}), column({2, 3, 4, 5}), column({0, 0, 0, 0}), Tensor(), Tensor(),
                      Tensor(), column({10}), peepholes},
                     3);
    return std::pair(results[1].tensor().values<float>()[0],
                     results[2].tensor().values<float>()[0]);
  };
  auto layer = linear_layer<LSTM>(3);
  EXPECT_EQ(states(layer, Tensor()), std::pair(150.0F, 50.0F));
  // The output gate sees the new cell state, and the other two the old one.
  EXPECT_EQ(states(layer, floats({1, 3}, {1, 2, 3})), std::pair(803.0F * 400, 400.0F));
  layer.clip = 3;
  EXPECT_EQ(states(layer, Tensor()), std::pair(108.0F, 36.0F));
  layer.input_forget = true;
  EXPECT_EQ(states(layer, Tensor()), std::pair(-12.0F, -4.0F));
}

TEST(GateFunction, HasOnnxDefaults) {
  struct Case {
    std::string name;
    double x;
    double y;
  };
  for (const auto& [name, x, y] : std::vector<Case>{{"Relu", -1, 0},
                                                    {"sigmoid", std::log(3), 0.75},
                                                    {"Tanh", std::log(3), 0.8},
                                                    {"ScaledTanh", std::log(3), 0.8},
                                                    {"LeakyRelu", -100, -1},
                                                    {"ThresholdedRelu", 0.9, 0},
                                                    {"HardSigmoid", 1, 0.7},
                                                    {"Elu", -std::log(4), -0.75},
                                                    {"Softsign", -3, -0.75},
                                                    {"Softplus", std::log(3), std::log(4)},
                                                    {"Softplus", 1000, 1000}}) {
    const GateFunction function = read_gate_functions({&name, 1}, {}, {}).front();
    EXPECT_NEAR(function(x), y, 1e-6) << name;
    EXPECT_TRUE(std::isnan(function(NAN))) << name;
  }
}

TEST(GateFunction, TakesParametersOnlyIfItHasThem) {
  LSTM layer;
  layer.activations = {{"Sigmoid", "LeakyRelu", "Affine"}};
  layer.activation_alpha = {{2, 3}};
  layer.activation_beta = std::vector<float>{4};
  const std::vector<GateFunction> functions = layer.gate_functions(CellKind::LSTM, 0);
  EXPECT_EQ(functions[1](-1), -2);
  EXPECT_EQ(functions[2](10), 34);
}

TEST(Recurrent, RefusesWhatDoesNotFit) {
  const Tensor one = column({1});
  const auto refuses = [&](const RNN& layer, std::vector<Tensor> rest, std::string_view reason) {
    rest.insert(rest.begin(), {one, one, one});
    return raises(ErrorKind::Invalid, reason, [&] { evaluate(layer, rest); });
  };
  EXPECT_TRUE(refuses({{.hidden_size = 2}}, {}, "hidden_size"));
  EXPECT_TRUE(refuses({{.direction = Direction::Bidirectional}}, {}, "W must have the shape"));
  EXPECT_TRUE(refuses({{.clip = -1}}, {}, "clip"));
  EXPECT_TRUE(refuses({{.activations = std::vector<std::string>{"Gelu"}}}, {}, "'Gelu'"));
  EXPECT_TRUE(refuses(linear_layer<RNN>(3), {}, "1 activation"));
  EXPECT_TRUE(refuses({}, {floats({1, 1}, {0})}, "B must have the shape"));
  EXPECT_TRUE(refuses({}, {Tensor(), Tensor::vector<std::int32_t>({2})}, "sequence_lens holds 2"));
}

}  // namespace
}  // namespace ingot::test

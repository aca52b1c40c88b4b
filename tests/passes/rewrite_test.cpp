#include "tests/passes/rewrite_test.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/graph_text.h"
#include "ir/interpreter.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "passes/quantize/apply.h"
#include "passes/quantize/prepare.h"
#include "passes/quantize/weights/layer_weights.h"

namespace ingot::test {
namespace {

double decibels(const Datum& actual, const Datum& expected) {
  const std::vector<double> got = to_vector<double>(actual.tensor());
  const std::vector<double> wanted = to_vector<double>(expected.tensor());
  double signal = 0;
  double noise = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    signal += wanted[i] * wanted[i];
    noise += (got.at(i) - wanted[i]) * (got.at(i) - wanted[i]);
  }
  return 10 * std::log10(signal / noise);
}

Profile calibrate(Graph& graph, const std::vector<Datum>& feed) {
  Graph probe = graph.clone();
  const std::map<std::string, std::int64_t> wanted = tensors_to_calibrate(graph);
  const auto watch = [&](Value* value) {
    if (wanted.contains(value->origin.tensor)) probe.add_output(value->origin.tensor, value);
  };
  for (const GraphInput& input : probe.inputs()) watch(input.value);
  for (const Node& node : probe.nodes()) watch(node.output());
  const std::vector<Datum> results = interpret(probe, feed);
  Profile profile;
  for (std::size_t i = graph.outputs().size(); i < results.size(); ++i) {
    const auto [low, high] = std::ranges::minmax(results[i].tensor().values<float>());
    profile[probe.outputs()[i].name] = {{low, high}};
  }
  return profile;
}

/// Min/max ranges and full-range weights, with no recovery.
void quantize_plainly(Graph& graph, const std::vector<Datum>& feed) {
  prepare_layers(graph);
  const QuantizeOptions options{.mode = QuantizeMode::Static, .weight_range = WeightRange::Full};
  const Profile profile = calibrate(graph, feed);
  QuantizationPlan plan = plan_layers(graph, &profile, options);
  const std::vector<Layer> layers = find_layers(graph);
  for (const std::vector<std::size_t>& sharers : layers_by_weights(layers, plan)) {
    quantize_weights(sharers, layers, std::vector<InputMoments>(sharers.size()), options, plan);
  }
  apply_plan(graph, plan);
}

}  // namespace

Value* RewriteTest::input(const std::string& name, const Extents& shape,
                          const std::vector<std::size_t>& dynamic, ElementType type) {
  feed.emplace_back(random_tensor(shape, ++seed_, -1, 1, type));
  Dims dims = to_dims(shape);
  for (const std::size_t axis : dynamic) dims[axis] = input_symbol(name, axis);
  return graph.add_input(name, {type, dims});
}

Value* RewriteTest::weights(const Extents& shape, double low, double high) {
  return constant(random_tensor(shape, ++seed_, low, high));
}

Value* RewriteTest::add(const Operator& op, const std::vector<Value*>& inputs,
                        std::size_t outputs) {
  const std::string number = std::to_string(graph.nodes().size() + 1);
  Value* value = graph.add_node({op, inputs, outputs, {"n" + number}}).output();
  value->origin.tensor = "t" + number;
  return value;
}

Value* RewriteTest::conv(Value* x, std::int64_t maps) {
  const std::int64_t depth = (*x->type.shape)[1].number();
  return add(Conv{{.pads = {1, 1, 1, 1}}},
             {x, weights({maps, depth, 3, 3}, -0.3, 0.3), weights({maps})});
}

Value* RewriteTest::batch_norm(Value* x) {
  const Extents channels{(*x->type.shape)[1].number()};
  return add(BatchNormalization{}, {x, weights(channels), weights(channels), weights(channels),
                                    weights(channels, 0.5, 2)});
}

void RewriteTest::output(Value* value) {
  const std::size_t count = graph.outputs().size();
  graph.add_output(count == 0 ? "y" : "y" + std::to_string(count), value);
}

std::string RewriteTest::check(Tolerance tolerance) const {
  const std::vector<Datum> expected = interpret(graph, feed);
  const std::vector<Datum> actual = interpret(result, feed);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(is_close(actual.at(i), expected[i], tolerance)) << to_text(result);
  }
  return "\n" + to_text(result, GraphDetail::Structure);
}

std::string RewriteTest::simplified(const PassOptions& options, Tolerance tolerance) {
  result = graph.clone();
  log_ = simplify(result, options);
  return check(tolerance);
}

std::string RewriteTest::optimized(const PassOptions& options, Tolerance tolerance) {
  simplified(options, tolerance);
  std::ranges::move(fuse(result, options), std::back_inserter(log_));
  return check(tolerance);
}

std::string RewriteTest::quantized(double least_decibels) {
  simplified();
  quantize_plainly(result, feed);
  const std::vector<Datum> paired = interpret(result, feed);
  fuse(result);
  const std::vector<Datum> fused = interpret(result, feed);
  const std::vector<Datum> expected = interpret(graph, feed);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_GE(decibels(paired[i], expected[i]), least_decibels);
    EXPECT_GE(decibels(fused[i], paired[i]), 50);
  }
  return "\n" + to_text(result, GraphDetail::Structure);
}

bool RewriteTest::declined(std::string_view part) const {
  return std::ranges::any_of(log_, [&](const PassRecord& record) {
    return std::ranges::any_of(record.declined, [&](const std::string& reason) {
      return reason.find(part) != std::string::npos;
    });
  });
}

}  // namespace ingot::test

#include "tests/random_graphs/sensitivity.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/inference.h"
#include "ir/interpreter.h"
#include "tests/random_graphs/dice.h"

namespace ingot::test {
namespace {

constexpr double kNoise = 0x1p-18;
constexpr double kHalfNoise = 0x1p-8;
/// A graph may magnify the noise by this much.
constexpr double kMaxGain = 64;
constexpr double kMaxHalfGain = 8;
constexpr double kSafetyFactor = 2;
/// A number this large is a mask. It absorbs what is added to it, however that was rounded.
constexpr double kMaskMagnitude = 1e8;
constexpr int kNoisePatterns = 2;

bool is_one_of(const Operator& op, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, op.name()) > 0;
}

bool is_exact(const Node& node) {
  return node.op().has(Trait::SelectsElements | Trait::Reshapes) || !node.bodies.empty() ||
         is_one_of(node.op(), {"Cast", "Relu", "Clip", "Min", "Max", "Abs", "Neg", "Where", "Pad",
                               "MaxPool", "ConstantOfShape", "Trilu"});
}

/// The others sum terms or approximate a function, so even a small result has an absolute error.
bool has_relative_error(const Node& node) {
  return is_one_of(node.op(), {"Add", "Sub", "Mul", "Div", "Pow", "Sqrt", "Reciprocal", "Exp",
                               "ReduceMean", "DequantizeLinear"});
}

class NoisyInterpreter {
 public:
  /// Runs of opposite `sign` err in opposite directions, so one of them crosses a nearby step.
  NoisyInterpreter(int pattern, double sign) : dice_(pattern), sign_(sign) {}

  std::vector<Tensor> discrete_results;
  bool computes_in_half = false;
  /// Fast kernels promise nothing for NaN, except where a Softmax makes it of a masked row.
  bool meets_overflow = false;

  std::vector<Datum> run(const Graph& graph, std::span<const Datum> inputs) {
    std::vector<Datum> data(graph.value_id_limit());
    for (std::size_t i = 0; i < inputs.size(); ++i) data[graph.inputs()[i].value->id()] = inputs[i];
    for (const Value* constant : graph.constants()) data[constant->id()] = *constant->constant();
    for (const Node& node : graph.nodes()) {
      std::vector<const Datum*> arguments;
      for (const Value* input : node.inputs()) {
        arguments.push_back(input != nullptr ? &data[input->id()] : nullptr);
      }
      const std::vector<Datum> results = evaluate(node, arguments);
      for (std::size_t i = 0; i < results.size(); ++i) {
        data[node.output(i)->id()] = disturbed(node, results[i].tensor());
      }
    }
    std::vector<Datum> outputs;
    for (const GraphOutput& output : graph.outputs()) {
      outputs.push_back(data[output.value->id()].owned());
    }
    return outputs;
  }

 private:
  class Bodies final : public BodyRunner {
   public:
    Bodies(NoisyInterpreter& interpreter, const Node& node)
        : interpreter_(interpreter), node_(node) {}

    std::vector<Datum> run(std::size_t body, std::span<const Datum> inputs) override {
      return interpreter_.run(node_.bodies[body], inputs);
    }
    Types infer(std::size_t body, std::span<const Datum> inputs) override {
      return infer_results(node_.bodies[body], inputs);
    }

   private:
    NoisyInterpreter& interpreter_;
    const Node& node_;
  };

  std::vector<Datum> evaluate(const Node& node, std::span<const Datum* const> arguments) {
    if (node.bodies.empty()) return evaluate_node(node, arguments);
    std::vector<Datum> results(node.output_count());
    std::vector<Datum*> outputs;
    for (Datum& result : results) outputs.push_back(&result);
    Bodies bodies(*this, node);
    node.op().evaluate(Inputs(arguments, &bodies), Outputs(outputs));
    return results;
  }

  Tensor disturbed(const Node& node, const Tensor& result) {
    const bool is_half = kHalfFloats.contains(result.type());
    if (!kFloats.contains(result.type()) || (is_half && node.op().name() == "Cast")) {
      discrete_results.push_back(result);
      return result;
    }
    if (is_exact(node)) return result;
    computes_in_half |= is_half;
    const double noise = sign_ * (is_half ? kHalfNoise : kNoise);
    const double floor = has_relative_error(node) ? 0 : 1;
    const bool may_mask = is_one_of(node.op(), {"Add", "Mul", "Softmax"});
    Tensor numbers = convert(result, ElementType::F64).clone();
    for (double& y : numbers.mutable_values<double>()) {
      const double draw = dice_.real(-0.5, 0.5);
      if (!(std::abs(y) < kMaskMagnitude)) {
        meets_overflow |= !may_mask || y > 0 || (std::isnan(y) && node.op().name() != "Softmax");
      } else if (y != 0) {
        y += noise * (draw + std::copysign(0.5, draw)) * (std::abs(y) + floor);
      }
    }
    return convert(numbers, result.type());
  }

  Dice dice_;
  double sign_;
};

/// The largest distance between elements in units of 1 + |expected|, and where it is.
std::pair<double, std::size_t> distance(const Tensor& actual, const Tensor& expected) {
  std::pair<double, std::size_t> worst{0, 0};
  if (actual == expected) return worst;
  const std::vector<double> got = to_vector<double>(actual);
  const std::vector<double> wanted = to_vector<double>(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i]) continue;
    const double gap = std::abs(got[i] - wanted[i]) / (1 + std::abs(wanted[i]));
    worst = std::max(worst, {std::isnan(gap) ? INFINITY : gap, i});
  }
  return worst;
}

}  // namespace

std::optional<Expectation> expectation_for(const Graph& graph, const std::vector<Datum>& inputs) {
  Expectation expected{interpret(graph, inputs)};
  std::vector<double> spreads(expected.outputs.size(), kNoise);
  std::optional<std::vector<Tensor>> discrete_results;
  for (int run = 0; run < 2 * kNoisePatterns; ++run) {
    NoisyInterpreter noisy(run / 2, run % 2 == 0 ? 1 : -1);
    std::vector<Datum> outputs;
    try {
      outputs = noisy.run(graph, inputs);
    } catch (const Error& error) {
      // The noise made a NaN, which cannot be quantized.
      if (error.kind() != ErrorKind::Invalid) throw;
      return std::nullopt;
    }
    if (!discrete_results) discrete_results = noisy.discrete_results;
    if (noisy.meets_overflow || noisy.discrete_results != *discrete_results) return std::nullopt;
    const double limit = noisy.computes_in_half ? kHalfNoise * kMaxHalfGain : kNoise * kMaxGain;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& exact = expected.outputs[i].tensor();
      if (outputs[i].tensor().shape() != exact.shape()) return std::nullopt;
      spreads[i] = std::max(spreads[i], distance(outputs[i].tensor(), exact).first);
      if (noisy.computes_in_half) spreads[i] = std::max(spreads[i], kHalfNoise);
      if (spreads[i] > limit) return std::nullopt;
    }
  }
  for (const double spread : spreads) expected.tolerances.push_back(kSafetyFactor * spread);
  return expected;
}

std::optional<std::string> find_difference(const std::vector<Datum>& outputs,
                                           const Expectation& expected) {
  if (outputs.size() != expected.outputs.size()) return "the number of outputs differs";
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& got = outputs[i].tensor();
    const Tensor& wanted = expected.outputs[i].tensor();
    if (got.type() != wanted.type() || got.shape() != wanted.shape()) {
      return formatted("output {} is {}, expected {}", i, got, wanted);
    }
    const auto [gap, at] = distance(got, wanted);
    const double tolerance = kFloats.contains(got.type()) ? expected.tolerances[i] : 0;
    if (gap > tolerance) {
      return formatted("element {} of output {} ({}) is {}, expected {} within {}", at, i, got,
                       to_vector<double>(got)[at], to_vector<double>(wanted)[at], tolerance);
    }
  }
  return std::nullopt;
}

}  // namespace ingot::test

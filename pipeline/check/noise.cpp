#include "pipeline/check/noise.h"

#include <cmath>
#include <random>
#include <unordered_set>

#include "compare/fidelity.h"
#include "ir/convert.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "pipeline/check/limits.h"
#include "pipeline/data/draws.h"

namespace ingot {
namespace {

/// Enough for a sum of thousands of terms in f32.
constexpr double kFloatNoise = 0x1p-17;
/// At least two units in the last place, so that it survives rounding.
constexpr double kFloat16Noise = 0x1p-9;
constexpr double kBFloat16Noise = 0x1p-6;
/// Magnitudes from here on are masks, which noise would turn into infinities.
constexpr double kFloat16Mask = 6e4;
/// One quantized value in this many moves by a step.
constexpr std::size_t kValuesPerStep = 16;

struct Noise {
  static constexpr std::string_view kName = "Noise";
  static constexpr Signature kSignature{.traits = Trait::Opaque | Trait::AnyRank | Trait::Internal};

  std::shared_ptr<const unsigned> trial;
  unsigned seed = 0;

  static Types infer(const Operands& in) { return {in.like(0)}; }

  void evaluate(Inputs in, Outputs out) const {
    std::seed_seq seeds{seed, *trial / 2};
    // The quickest kind: a large model needs billions of draws. Only its high bits are used.
    std::linear_congruential_engine<std::uint32_t, 1664525, 1013904223, 0> random(seeds);
    const double sign = *trial % 2 == 0 ? 1 : -1;
    const auto draw = [&] { return sign * ((0x1p-31 * random()) - 1); };
    const ElementType type = in[0].type();
    const auto disturbed = [&](double value, double noise, double masks) {
      const double factor = 1 + (noise * draw());
      return std::abs(value) < masks ? value * factor : value;
    };
    if (type == ElementType::F32) {
      std::ranges::transform(
          in[0].values<float>(), out[0].mutable_values<float>().begin(),
          [&](float x) { return static_cast<float>(disturbed(x, kFloatNoise, kMaskMagnitude)); });
      return;
    }
    std::vector<double> values = to_vector<double>(in[0]);
    if (kBytes.contains(type)) {
      const double least = type == ElementType::U8 ? 0 : INT8_MIN;
      const std::size_t stride = std::clamp<std::size_t>(values.size(), 1, kValuesPerStep);
      for (std::size_t i = (random() >> 16U) % stride; i < values.size(); i += stride) {
        values[i] = std::clamp(values[i] + std::copysign(1, draw()), least, least + UINT8_MAX);
      }
    } else {
      const bool is_f16 = type == ElementType::F16;
      const double half_noise = is_f16 ? kFloat16Noise : kBFloat16Noise;
      const double noise = kHalfFloats.contains(type) ? half_noise : kFloatNoise;
      for (double& value : values)
        value = disturbed(value, noise, is_f16 ? kFloat16Mask : kMaskMagnitude);
    }
    convert_into(Tensor::vector(values), out[0]);
  }
};

/// Noise on an exact result, such as a whole number, would hide real differences.
bool is_exact(const Node& node) {
  constexpr auto kExact = std::to_array<std::string_view>(
      {"Abs", "Cast", "Ceil", "Expand", "Floor", "Neg", "Pad", "Relu", "Round", "Sign", "Where"});
  return node.op().has(Trait::Reshapes | Trait::SelectsElements | Trait::Containers) ||
         std::ranges::count(kExact, node.op().name()) > 0;
}

bool holds(const Value& value, TypeSet types) {
  return value.type.is_tensor() && types.contains(value.type.element);
}

bool is_rounded(const Node& node, const Value& output) {
  const std::string_view name = node.op().name();
  const bool quantizes = name.ends_with("QuantizeLinear") || name.starts_with("QLinear");
  return quantizes ? &output == node.output() && holds(output, kBytes)
                   : holds(output, kFloats) && !is_exact(node);
}

/// What follows from shapes and constants alone is computed alike by every model.
std::vector<Value*> values_to_disturb(const Graph& graph) {
  std::vector<Value*> values;
  std::unordered_set<const Value*> data;
  for (const GraphInput& input : graph.inputs()) {
    data.insert(input.value);
    if (graph.role() == Graph::Role::Main && holds(*input.value, kFloats)) {
      values.push_back(input.value);
    }
  }
  for (const Node& node : graph.nodes()) {
    if (node.op().has(Trait::ReadsShapeOnly) ||
        std::ranges::none_of(node.inputs(), [&](const Value* in) { return data.contains(in); })) {
      continue;
    }
    for (Value* output : node.outputs()) {
      data.insert(output);
      if (is_rounded(node, *output)) values.push_back(output);
    }
  }
  return values;
}

void add_noise(Graph& graph, Noise& noise) {
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) add_noise(body, noise);
  }
  for (Value* value : values_to_disturb(graph)) {
    const Node* producer = value->producer();
    const auto next =
        producer != nullptr ? std::next(Graph::position_of(*producer)) : graph.nodes().begin();
    ++noise.seed;
    Node& added = graph.add_node({noise, {value}}, next != graph.nodes().end() ? &*next : nullptr);
    graph.replace_uses(value, added.output());
    graph.set_input(added, 0, value);
  }
}

std::shared_ptr<const Program> noisy_program(Graph graph, Noise noise) {
  add_noise(graph, noise);
  add_limits(graph);
  return std::make_shared<const Program>(with_equal_draws({std::move(graph)}));
}

}  // namespace

NoisyRunner::NoisyRunner(Graph graph, int threads, KernelChoice kernels)
    : trial_(std::make_shared<unsigned>()),
      session_(noisy_program(std::move(graph), {trial_}), {threads, kernels}) {}

std::optional<std::vector<Datum>> NoisyRunner::run(const Feed& feed, unsigned trial) {
  *trial_ = trial;
  try {
    return session_.run(feed, iteration_limit());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
    return std::nullopt;
  }
}

}  // namespace ingot

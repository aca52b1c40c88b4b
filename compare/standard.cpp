#include "compare/standard.h"

#include <array>
#include <set>

#include "ir/ops/quantization/quantize_linear.h"
#include "ir/precision.h"

namespace ingot {
namespace {

/// Up to this many nodes, a model is held to the tolerance of a single operator.
constexpr std::size_t kSmallModelNodes = 16;

struct StandardRow {
  std::string_view name;
  Criteria criteria;
};

/// In the order of `Standard`.
constexpr std::array<StandardRow, 9> kStandards = {{
    {"fp32", {Tolerance{kOnnxRelative, kOnnxAbsolute, 1e-3}, 70, std::nullopt, true}},
    {"stored-small", {Tolerance{kOnnxRelative, kOnnxAbsolute, 1e-5}}},
    {"stored-deep", {Tolerance{kOnnxRelative, 1e-6, 1e-3}, std::nullopt, std::nullopt, true}},
    {"float16", {std::nullopt, 40, 0.95}},
    {"bfloat16", {std::nullopt, 25, 0.9}},
    {"int16", {std::nullopt, 40, 0.95}},
    {"requantized", {std::nullopt, 30, 0.9}},
    {"int8"},
    {"int4"},
}};

/// The ONNX nodes behind the graph, however they were expanded or fused.
std::size_t count_origins(const Graph& graph) {
  std::set<std::string_view> origins;
  for_each_node(
      graph, [&](const Node& node) { origins.insert(node.origins.begin(), node.origins.end()); });
  return origins.size();
}

bool dequantizes(const Graph& graph, std::optional<TypeSet> from = {}) {
  return any_node(graph, [&](const Node& node) {
    return node.op().is<DequantizeLinear>() &&
           (!from || from->contains(node.input(0)->type.element));
  });
}

}  // namespace

std::string to_string(Standard standard) {
  return std::string(kStandards[static_cast<std::size_t>(standard)].name);
}

Standard standard_of_mode(std::string_view mode) {
  if (mode == "int16") return Standard::Int16;
  if (mode == "bf16") return Standard::BFloat16;
  return mode == "weights-int4" ? Standard::Int4 : Standard::Int8;
}

Standard choose_standard(const Model& candidate, const Model* original) {
  const Graph& source = original != nullptr ? original->graph : candidate.graph;
  const bool is_small = count_origins(source) <= kSmallModelNodes;
  const std::string mode = recorded_quantization_mode(candidate);
  const bool has_sixteen_bits = mode == "int16" || mode == "bf16";
  if (!mode.empty() && !has_sixteen_bits) return standard_of_mode(mode);
  if (has_quantized_layer(candidate.graph)) {
    // Through many layers, single steps of difference grow to the size of quantization noise.
    return is_small && has_quantized_layer(source) ? Standard::Requantized : Standard::Int8;
  }
  // An ONNX file has no record that its weights alone were quantized.
  if (dequantizes(candidate.graph) && !dequantizes(source) && !has_quantized_layer(source))
    return dequantizes(candidate.graph, TypeSet{ElementType::I4, ElementType::U4}) ? Standard::Int4
                                                                                   : Standard::Int8;
  std::optional<ElementType> half = original_half_float(candidate);
  if (!half) half = half_float_in(source);
  if (mode == "bf16") return Standard::BFloat16;
  if (mode == "int16" && !half) return Standard::Int16;
  if (half) return half == ElementType::F16 ? Standard::Float16 : Standard::BFloat16;
  if (original != nullptr) return Standard::Fp32;
  return is_small ? Standard::StoredSmall : Standard::StoredDeep;
}

Criteria default_criteria(Standard standard, ElementType type) {
  Criteria criteria = kStandards[static_cast<std::size_t>(standard)].criteria;
  if (criteria.tolerance && !(kFloats | kTinyFloats).contains(type)) return {Tolerance{}};
  if (holds_labels(type)) criteria.min_sqnr.reset();
  return criteria;
}

std::optional<Fitness> fitness_of(Standard standard) {
  constexpr Fitness kFitToShip{20, 0.95, 0.1, 0.9};
  constexpr Fitness kFourBits{12, 0.75, 0.5, 0.75};
  if (kStandards[static_cast<std::size_t>(standard)].criteria.tolerance) return std::nullopt;
  return standard == Standard::Int4 ? kFourBits : kFitToShip;
}

double tie_width(Standard standard) {
  constexpr double kCoarse = 0.03;
  constexpr double kFine = 1e-4;
  return fitness_of(standard) ? kCoarse : kFine;
}

}  // namespace ingot

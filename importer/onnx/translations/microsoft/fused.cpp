// The operators into which ONNX Runtime's optimizer fuses layers, activations and normalizations.
#include "importer/onnx/translations/microsoft/spelling.h"
#include "ir/ops/normalization/layer_normalization.h"

namespace ingot::microsoft {
namespace {

constexpr float kTransformerEpsilon = 1e-12F;

Value* activated(NodeImport& node, Value* x, const std::string& name, const Attributes& settings) {
  constexpr auto kKnown = std::to_array<std::string_view>(
      {"Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu", "Selu", "Sigmoid", "Softplus",
       "Softsign", "Tanh", "ThresholdedRelu"});
  if (name.empty()) return x;
  if (std::ranges::count(kKnown, name) == 0)
    unsupported("the activation {} is not supported", quote(name));
  return add_named(node, name, {x}, settings);
}

/// Input 3 is added before the activation.
Values fused_convolution(NodeImport& node) {
  const std::string name = node.attributes.take<std::string>("activation").value_or("");
  const std::vector<float> numbers =
      node.attributes.take<std::vector<float>>("activation_params").value_or(std::vector<float>());
  Values inputs = node.inputs;
  inputs.resize(std::min<std::size_t>(inputs.size(), 3));
  Value* sums = plus(node, import_as(node, "Conv", inputs)[0], node.optional_input(3));
  if (name == "Clip") {
    require(numbers.size() == 2, "Clip needs two activation_params, but has {}", numbers.size());
    return {add_named(
        node, "Clip",
        {sums, number_like(node, numbers[0], sums), number_like(node, numbers[1], sums)})};
  }
  Attributes settings;
  if (!numbers.empty() && name != "HardSwish") settings["alpha"] = numbers[0];
  if (numbers.size() > 1 && name != "HardSwish") settings["beta"] = numbers[1];
  return {activated(node, sums, name, settings)};
}

Values fused_gemm(NodeImport& node) {
  const std::string name = node.attributes.take<std::string>("activation").value_or("");
  Attributes settings;
  for (const std::string setting : {"alpha", "beta", "gamma"}) {
    if (const auto number = node.attributes.take<float>("activation_" + setting))
      settings[setting] = *number;
  }
  return {activated(node, import_as(node, "Gemm", node.inputs)[0], name, settings)};
}

Values fused_matmul(NodeImport& node) {
  const auto operand = [&](std::size_t slot, const std::string& letter) {
    const bool moves_rows = node.attributes.take<bool>("transBatch" + letter).value_or(false);
    const bool swaps = node.attributes.take<bool>("trans" + letter).value_or(false);
    if ((!moves_rows && !swaps) || known_rank(node, slot) < 2) return node.input(slot);
    Permutation order = identity_permutation(known_rank(node, slot));
    if (moves_rows) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (swaps) std::swap(order.back(), order[order.size() - 2]);
    return transposed(node, node.input(slot), order);
  };
  Value* product = add_named(node, "MatMul", {operand(0, "A"), operand(1, "B")});
  const float alpha = node.attributes.take<float>("alpha").value_or(1);
  return {add_named(node, "Mul", {product, number_like(node, alpha, product)})};
}

/// Gelu and BiasGelu.
Values exact_gelu(NodeImport& node) {
  return {add_named(node, "Gelu", {plus(node, node.input(0), node.optional_input(1))})};
}

Values fast_gelu(NodeImport& node) {
  return {add_named(node, "Gelu", {plus(node, node.input(0), node.optional_input(1))},
                    {{"approximate", std::string("tanh")}})};
}

Values quick_gelu(NodeImport& node) {
  constexpr float kUsualAlpha = 1.702F;
  return {add_named(node, "Swish", {node.input(0)},
                    {{"alpha", node.attributes.take<float>("alpha").value_or(kUsualAlpha)}})};
}

Values simplified_normalization(NodeImport& node) {
  return {node.add(read_operator<RMSNormalization>(node.attributes), node.inputs)};
}

Attributes take_epsilon(NodeImport& node) {
  return {{"epsilon", node.attributes.take<float>("epsilon").value_or(kTransformerEpsilon)}};
}

/// Outputs 1 and 2 are for training.
template <bool Centres>
Values skip_normalization(NodeImport& node) {
  Value* sum =
      plus(node, plus(node, node.input(0), node.optional_input(Centres ? 4 : 3)), node.input(1));
  Values inputs{sum, node.input(2)};
  if (Centres && node.optional_input(3) != nullptr) inputs.push_back(node.input(3));
  const char* type = Centres ? "LayerNormalization" : "RMSNormalization";
  return {add_named(node, type, inputs, take_epsilon(node)), nullptr, nullptr, sum};
}

Values embedding_normalization(NodeImport& node) {
  enum Input : std::size_t {
    kWords,
    kSegments,
    kWordTable,
    kPositionTable,
    kSegmentTable,
    kScale,
    kShift,
    kMask,
    kPositions
  };
  node.attributes.take<std::int64_t>("mask_index_type");
  const auto rows = [&](Input table, Value* indices) {
    return add_named(node, "Gather", {node.input(table), indices});
  };
  Value* words = node.input(kWords);
  Value* positions = node.optional_input(kPositions);
  if (positions == nullptr) positions = count_to(node, size_of(node, words, 1));
  Value* sum = plus(node, rows(kWordTable, words), rows(kPositionTable, positions));
  if (node.optional_input(kSegments) != nullptr)
    sum = plus(node, sum, rows(kSegmentTable, node.input(kSegments)));
  Value* mask = node.optional_input(kMask);
  Value* seen = mask != nullptr ? add_named(node, "Equal", {mask, number_like(node, 1, mask)})
                                : add_named(node, "Less", {words, words});
  return {add_named(node, "LayerNormalization", {sum, node.input(kScale), node.input(kShift)},
                    take_epsilon(node)),
          add_named(node, "ReduceSum", {cast(node, seen, ElementType::I32), list(node, {1})},
                    {{"keepdims", 0}}),
          sum};
}

}  // namespace

Translations fused_operators() {
  return {
      {"com.microsoft.BiasGelu", 1, 1, exact_gelu},
      {"com.microsoft.EmbedLayerNormalization", 1, 1, embedding_normalization},
      {"com.microsoft.FastGelu", 1, 1, fast_gelu},
      {"com.microsoft.FusedConv", 1, 1, fused_convolution},
      {"com.microsoft.FusedGemm", 1, 1, fused_gemm},
      {"com.microsoft.FusedMatMul", 1, 1, fused_matmul},
      {"com.microsoft.Gelu", 1, 1, exact_gelu},
      {"com.microsoft.QuickGelu", 1, 1, quick_gelu},
      {"com.microsoft.SkipLayerNormalization", 1, 1, skip_normalization<true>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", 1, 1, skip_normalization<false>},
      // ONNX Runtime writes this one without a domain.
      {"SimplifiedLayerNormalization", 1, kNewestOpset, simplified_normalization},
  };
}

}  // namespace ingot::microsoft

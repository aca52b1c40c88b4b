#include "ir/precision.h"

#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/well_formed.h"

namespace ingot {
namespace {

bool holds_bytes(const Value* value) {
  return value != nullptr &&
         TypeSet{ElementType::U8, ElementType::I8}.contains(value->type.element);
}

bool dequantizes(const Node* node) { return node != nullptr && node->op().is<DequantizeLinear>(); }

bool rounds_blocks(const Node& node) {
  const auto* op = node.op().as<FusedWeightsOnlyMatMul>();
  return op != nullptr && op->rounds_data;
}

ElementType computed_type(const Node& node) {
  const Value* input = node.input(0);
  const bool reads_floats = input != nullptr && kFloats.contains(input->type.element) &&
                            !node.op().has(Trait::ReadsShapeOnly);
  if (node.output_count() == 0) return ElementType::Undefined;
  const ElementType output = node.output()->type.element;
  return reads_floats && !kFloats.contains(output) ? input->type.element : output;
}

std::string float_precision(const Node& node) {
  const Operator& op = node.op();
  if (const auto* attention = op.as<FusedAttention>(); attention != nullptr && attention->int16)
    return "int16";
  if (op.is<FusedConv>() || op.is<FusedMatMul>() || op.is<FusedRecurrent>()) {
    const ElementType weights = node.input(FusedLayer::kWeights)->type.element;
    if (weights == ElementType::I16) return "int16";
    if (weights == ElementType::BF16) return "bf16";
  }
  return to_string(computed_type(node));
}

}  // namespace

std::map<const Node*, std::string> node_precisions(const Graph& graph) {
  std::map<const Node*, std::string> precisions;
  // Bytes that stand for real numbers, unlike the pixels that a model may take as they are.
  std::set<const Value*> quantized;
  for_each_node(graph, [&](const Node& node) {
    const Value* input = node.input(0);
    const bool is_int8 =
        holds_bytes(input) && !dequantizes(&node) && !node.op().has(Trait::ReadsShapeOnly) &&
        (quantized.contains(input) || node.op().has(Trait::Internal) || multiplies(node));
    if (is_int8 || node.op().has(Trait::Internal) || node.op().is<QuantizeLinear>() ||
        node.op().is<DynamicQuantizeLinear>()) {
      for (const Value* output : node.outputs()) quantized.insert(output);
    }
    precisions[&node] = is_int8 || rounds_blocks(node) ? "int8" : float_precision(node);
  });
  return precisions;
}

std::optional<std::string> quantized_weights(const Node& node) {
  const auto named = [](std::int64_t bits) { return formatted("int{}", bits); };
  if (const auto* op = node.op().as<FusedWeightsOnlyMatMul>()) return named(op->weights.bits);
  if (const auto* op = node.op().as<FusedEmbedding>()) return named(op->weights.bits);
  if (node.op().is<FusedRecurrent>()) return named(bit_width(node.input(1)->type.element));
  if (!multiplies(node) && !FusedRecurrent::of(node.op())) return std::nullopt;
  for (const Value* input : std::span(node.inputs()).subspan(1)) {
    if (input == nullptr) continue;
    const Value* stored = dequantizes(input->producer()) ? input->producer()->input(0) : input;
    const Tensor* codes = stored->constant();
    // Zero points have fewer axes, and a fused node's operands come after its weights.
    if (codes != nullptr && codes->rank() >= 2 &&
        ((kBytes | kTinyIntegers).contains(codes->type()) || float_precision(node) == "int16")) {
      return named(bit_width(codes->type()));
    }
    if (node.op().has(Trait::Internal)) break;
  }
  return std::nullopt;
}

std::string precision_text(const std::string& precision,
                           const std::optional<std::string>& weights) {
  return !weights || weights == precision ? precision
                                          : formatted("{}, {} weights", precision, *weights);
}

bool has_quantized_layer(const Graph& graph) {
  return any_node(graph, [](const Node& node) {
    if (rounds_blocks(node) || node.op().is<BlockRounding>()) return true;
    const Value* data = node.input(0);
    return data != nullptr && (holds_bytes(data) || dequantizes(data->producer())) &&
           multiplies(node);
  });
}

std::optional<ElementType> half_float_in(const Graph& graph) {
  std::set<ElementType> types;
  for_each_node(graph, [&](const Node& node) {
    const Operator& op = node.op();
    const bool is_exact =
        op.is<Cast>() || op.has(Trait::Reshapes) || op.has(Trait::SelectsElements);
    if (!is_exact) types.insert(computed_type(node));
  });
  for (const ElementType type : {ElementType::BF16, ElementType::F16}) {
    if (types.contains(type)) return type;
  }
  return std::nullopt;
}

std::optional<ElementType> original_half_float(const Model& model) {
  const auto entry = model.metadata.find(kHalfFloatKey);
  if (entry == model.metadata.end()) return half_float_in(model.graph);
  return entry->second == to_string(ElementType::BF16) ? ElementType::BF16 : ElementType::F16;
}

std::string recorded_quantization_mode(const Model& model) {
  const auto entry = model.metadata.find(kQuantizationKey);
  return entry != model.metadata.end() ? entry->second.substr(0, entry->second.find(' ')) : "";
}

bool has_recorded_quantization(const Model& model) {
  return model.metadata.contains(kQuantizationKey);
}

}  // namespace ingot

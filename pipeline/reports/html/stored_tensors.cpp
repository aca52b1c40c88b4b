#include "pipeline/reports/html/stored_tensors.h"

#include "ir/convert.h"
#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {
namespace {

/// How `quantize_rows` names the codes of rows that are scaled at run time.
constexpr std::string_view kRowCodesEnding = "/codes";

bool is_one_number(const Value* value) {
  return value != nullptr && value->constant() != nullptr && value->constant()->size() == 1;
}

std::optional<StoredTensor> of_quantize_linear(const Node& node) {
  const Value* codes = node.output();
  const ElementType type = codes->type.element;
  const Value* zero_point = node.input(2);
  if ((type != ElementType::U8 && type != ElementType::I8) || !is_one_number(node.input(1)) ||
      (zero_point != nullptr && !is_one_number(zero_point))) {
    return std::nullopt;
  }
  const std::int64_t zero =
      zero_point != nullptr ? to_scalar<std::int64_t>(*zero_point->constant()) : 0;
  const Quantization quantization{to_scalar<float>(*node.input(1)->constant()),
                                  type == ElementType::I8 ? zero - INT8_MIN : zero};
  if (!quantization.is_valid()) return std::nullopt;
  const ValueOrigin& real = node.input(0)->origin;
  return StoredTensor{codes, real.tensor.empty() ? codes->origin : real, quantization};
}

/// Every fused node states the quantization of its result in the same two attributes.
std::optional<StoredTensor> of_fused_node(const Node& node) {
  AttributeReader attributes(node.op().attributes());
  std::optional<Quantization> quantization;
  visit_quantization("output", quantization, attributes);
  if (!quantization) return std::nullopt;
  return StoredTensor{node.output(), node.output()->origin, quantization};
}

std::optional<StoredTensor> stored_by(const Node& node) {
  if (node.output_count() == 0 || node.input(0) == nullptr) return std::nullopt;
  if (node.input(0)->constant() != nullptr) return std::nullopt;
  const Value* codes = node.output();
  if (codes->origin.tensor.ends_with(kRowCodesEnding) && codes->type.element == ElementType::U8) {
    const std::string& name = codes->origin.tensor;
    return StoredTensor{codes, {name.substr(0, name.size() - kRowCodesEnding.size())}};
  }
  if (node.op().is<DynamicQuantizeLinear>()) return StoredTensor{codes, node.input(0)->origin};
  if (node.op().is<QuantizeLinear>()) return of_quantize_linear(node);
  if (const auto* rows = node.op().as<FusedRowQuantization>()) {
    return StoredTensor{codes, codes->origin,
                        rows->dynamic ? std::nullopt : std::optional(rows->quantization)};
  }
  return node.op().has(Trait::Internal) ? of_fused_node(node) : std::nullopt;
}

}  // namespace

std::vector<StoredTensor> find_stored_tensors(const Graph& graph) {
  std::vector<StoredTensor> tensors;
  for_each_node(graph, [&](const Node& node) {
    if (auto tensor = stored_by(node)) tensors.push_back(std::move(*tensor));
  });
  return tensors;
}

}  // namespace ingot

#include "importer/onnx/translations/families.h"
#include "ir/ops/linear/einsum.h"
#include "ir/ops/linear/einsum_equation.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"

namespace ingot {
namespace {

/// Old exporters write a dense layer on a pooled picture without the Flatten that it implies.
Values gemm(NodeImport& node) {
  constexpr std::int64_t kLastOpsetWithSwitch = 6;
  // Broadcasting changes nothing for a C that has the product's shape, so the switch is not needed.
  if (node.opset <= kLastOpsetWithSwitch) node.attributes.take<bool>("broadcast");
  const auto op = read_operator<Gemm>(node.attributes);
  const std::optional<Dims>& shape = node.input(0)->type.shape;
  if (shape && shape->size() > 2 && !op.trans_a) {
    node.note("A has more than two axes, so all after the first are flattened");
    node.set_input(0, node.add(Flatten{.axis = 1}, {node.input(0)}));
  }
  return node.add_node(op, node.inputs, node.output_count);
}

Value* rearranged(NodeImport& node, Value* value, const Labels& from, const Labels& to) {
  return from == to ? value : node.add(Transpose{.perm = positions_in(from, to)}, {value});
}

/// Null unless the Einsum is a MatMul between transpositions.
Value* add_as_matmul(NodeImport& node, const Einsum& op) {
  if (node.inputs.size() != 2 || node.output_count != 1) return nullptr;
  Value* a = node.input(0);
  Value* b = node.input(1);
  if (!a->type.shape || !b->type.shape) return nullptr;
  const EinsumEquation equation(op.equation, {*a->type.shape, *b->type.shape});
  const Labels& a_labels = equation.inputs[0];
  const Labels& b_labels = equation.inputs[1];
  const auto [batch, rows, summed, columns] = ProductLabels(a_labels, b_labels, equation.output);
  const Labels left = joined(batch, rows, summed);
  const Labels right = joined(batch, summed, columns);
  const bool is_product =
      summed.size() == 1 && columns.size() == 1 && (batch.empty() || rows.size() == 1) &&
      std::ranges::is_permutation(left, a_labels) && std::ranges::is_permutation(right, b_labels);
  if (!is_product) return nullptr;

  // MatMul does not broadcast along the axis that it sums over.
  const Dim& a_depth = (*a->type.shape)[positions_in(a_labels, summed).front()];
  const Dim& b_depth = (*b->type.shape)[positions_in(b_labels, summed).front()];
  if ((a_depth == 1) != (b_depth == 1)) return nullptr;

  Value* product = node.add(
      MatMul{}, {rearranged(node, a, a_labels, left), rearranged(node, b, b_labels, right)});
  return rearranged(node, product, joined(batch, rows, columns), equation.output);
}

/// As a MatMul, a product can be fused and quantized.
Values einsum(NodeImport& node) {
  const auto op = read_operator<Einsum>(node.attributes);
  if (Value* product = add_as_matmul(node, op)) return {product};
  return node.add_node(op, node.inputs, node.output_count);
}

}  // namespace

Translations linear_translations() {
  return {{"Gemm", 1, kNewestOpset, gemm}, {"Einsum", 12, kNewestOpset, einsum}};
}

}  // namespace ingot

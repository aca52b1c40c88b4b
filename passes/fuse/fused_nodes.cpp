#include "passes/fuse/fused_nodes.h"

#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {
namespace {

template <class T>
Value* extend(Patch& patch, const Node& node, const Epilogue& more, Value* operand) {
  T op = *node.op().as<T>();
  std::vector<Value*> inputs = node.inputs();
  inputs.resize(T::kFirstOperand + op.epilogue.operand_count());
  inputs.push_back(operand);
  op.epilogue.steps.insert(op.epilogue.steps.end(), more.steps.begin(), more.steps.end());
  op.epilogue.output = more.output;
  return patch.add(op, inputs);
}

}  // namespace

std::optional<Quantization> quantization_of(const Node& node, ElementType codes) {
  const auto* quantize = node.op().as<QuantizeLinear>();
  if (quantize == nullptr && !node.op().is<DequantizeLinear>()) return std::nullopt;
  const Value* real = quantize != nullptr ? node.input(0) : node.output();
  const Value* stored = quantize != nullptr ? node.output() : node.input(0);
  const Operands in = node.operands();
  const std::optional<double> scale = in.scalar(1);
  const std::optional<double> zero_point = in.has(2) ? in.scalar(2) : 0;
  if (!scale || !zero_point || real->type.element != ElementType::F32 ||
      stored->type.element != codes || in.element(1) != ElementType::F32 ||
      (quantize != nullptr && kHalfFloats.contains(quantize->precision))) {
    return std::nullopt;
  }
  const std::int64_t lowest = codes == ElementType::I8 ? INT8_MIN : 0;
  const Quantization result{static_cast<float>(*scale),
                            static_cast<std::int64_t>(*zero_point) - lowest};
  return result.is_valid() ? std::optional(result) : std::nullopt;
}

bool quantizes(const Node& node) { return node.op().is<QuantizeLinear>() && quantization_of(node); }

bool dequantizes(const Node& node) {
  return node.op().is<DequantizeLinear>() && quantization_of(node);
}

Tensor with_other_sign(const Tensor& bytes) {
  Tensor result = Tensor::uninitialized(
      bytes.type() == ElementType::U8 ? ElementType::I8 : ElementType::U8, bytes.shape());
  std::ranges::transform(bytes.bits<std::uint8_t>(), result.mutable_bits<std::uint8_t>().begin(),
                         [](std::uint8_t byte) { return byte ^ 0x80U; });
  return result;
}

std::size_t data_inputs(const Node& node) {
  return node.op().signature().inputs.most == kVariadic ? node.inputs().size() : 1;
}

Value* add_quantize(Patch& patch, Value* value, const Quantization& quantization) {
  const auto zero_point = static_cast<std::uint8_t>(quantization.zero_point);
  Value* stored =
      patch.add_helper(QuantizeLinear{}, {value, patch.constant(Tensor::scalar(quantization.scale)),
                                          patch.constant(Tensor::scalar(zero_point))});
  stored->origin = value->origin;
  return stored;
}

bool has_open_epilogue(const Node& node) {
  return is_any_of<FusedConv, FusedMatMul, FusedPool, FusedElementwise>(node) &&
         node.output()->type.element == ElementType::F32;
}

Value* extend_epilogue(Patch& patch, const Node& node, const Epilogue& more, Value* operand) {
  if (node.op().is<FusedConv>()) return extend<FusedConv>(patch, node, more, operand);
  if (node.op().is<FusedMatMul>()) return extend<FusedMatMul>(patch, node, more, operand);
  if (node.op().is<FusedPool>()) return extend<FusedPool>(patch, node, more, operand);
  return extend<FusedElementwise>(patch, node, more, operand);
}

}  // namespace ingot

#include "passes/fuse/fused_nodes.h"

#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {
namespace {

/// Calls `visit` with the node's operator, if that has an epilogue to which rules may append.
template <class Visit>
void visit_fused(const Node& node, const Visit& visit) {
  const auto offer = [&](const auto*... ops) { ((ops != nullptr ? visit(*ops) : void()), ...); };
  const Operator& op = node.op();
  offer(op.as<FusedConv>(), op.as<FusedConvTranspose>(), op.as<FusedMatMul>(),
        op.as<FusedWeightsOnlyMatMul>(), op.as<FusedBatchMatMul>(), op.as<FusedPool>(),
        op.as<FusedElementwise>());
}

std::optional<std::size_t> open_step_count(const Node& node) {
  std::optional<std::size_t> count;
  visit_fused(node, [&](const auto& op) {
    if (!op.epilogue.output) count = op.epilogue.steps.size();
  });
  return count;
}

template <class T>
Value* extend(Patch& patch, const Node& node, T op, const Epilogue& more,
              std::span<Value* const> operands) {
  std::vector<Value*> inputs = node.inputs();
  inputs.resize(T::kFirstOperand + op.epilogue.operand_count());
  inputs.insert(inputs.end(), operands.begin(), operands.end());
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

std::int64_t rank_of(const Value* value) {
  return value->type.is_tensor() && value->type.shape ? std::ssize(*value->type.shape) : -1;
}

Value* add_quantize(Patch& patch, Value* value, const Quantization& quantization) {
  const auto zero_point = static_cast<std::uint8_t>(quantization.zero_point);
  Value* stored =
      patch.add_helper(QuantizeLinear{}, {value, patch.constant(Tensor::scalar(quantization.scale)),
                                          patch.constant(Tensor::scalar(zero_point))});
  stored->origin = value->origin;
  return stored;
}

bool has_open_epilogue(const Node& node) { return open_step_count(node).has_value(); }

bool takes_steps(const Node& node) {
  // Each new step copies the node, so a limit keeps passes linear.
  constexpr std::size_t kMaxSteps = 24;
  // oneDNN's pooling would lose its fast kernel to a step.
  return open_step_count(node).value_or(kMaxSteps) < kMaxSteps && !node.op().is<FusedPool>();
}

Value* extend_epilogue(Patch& patch, const Node& node, const Epilogue& more, Value* operand) {
  return extend_epilogue(patch, node, more, std::span(&operand, 1));
}

Value* extend_epilogue(Patch& patch, const Node& node, const Epilogue& more,
                       std::span<Value* const> operands) {
  Value* result = nullptr;
  visit_fused(node, [&](const auto& op) { result = extend(patch, node, op, more, operands); });
  return result;
}

}  // namespace ingot

#include "runtime/planning/constant_node.h"

#include "ir/inference.h"
#include "ir/interpreter.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {

std::vector<Datum> evaluate_constant_node(const Node& node, std::span<const Datum* const> inputs,
                                          const KernelContext& context) {
  const std::vector<Operand> operands = operands_of(node.inputs());
  context.weights.spent().restore(operands);
  const auto is_stored = [](const Value* input) {
    return input == nullptr || input->constant() != nullptr;
  };
  if (!node.op().is<DequantizeLinear>() || !std::ranges::all_of(node.inputs(), is_stored)) {
    return evaluate_node(node, inputs);
  }
  const Types types = infer_node(node, operands);
  const std::unique_ptr<Kernel> kernel = select_kernel(node.op(), operands, types, context);
  Datum weights = Tensor::uninitialized(types[0].element, types[0].extents().value());
  kernel->run(Inputs(inputs), Outputs(std::array{&weights}),
              allocate_aligned(kernel->scratch_bytes()).get());
  return {weights};
}

}  // namespace ingot

#include "runtime/kernels/inner_kernel.h"

#include "runtime/cpu/sizes.h"
#include "runtime/planning/kernel_selection.h"

namespace ingot {
namespace {

void point_at(Tensor& tensor, const void* data) {
  if (tensor.data() != data) tensor = Tensor::wrap(tensor.type(), tensor.shape(), data);
}

}  // namespace

InnerKernel::InnerKernel(const Operator& op, const std::vector<Tensor>& inputs,
                         WeightCache& weights)
    : inputs_(inputs.begin(), inputs.end()), sources_(inputs.size()) {
  Types types(inputs.size());
  std::vector<Operand> operands(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = inputs_[i].tensor();
    if (input.type() == ElementType::Undefined) continue;
    types[i] = Type::of(input);
    operands[i] = {&types[i], input.data() != nullptr ? &input : nullptr};
    sources_[i] = &inputs_[i];
  }
  const Types outputs = op.infer(Operands(operands, 1));
  result_ = fed(outputs[0].element, outputs[0].extents().value());
  kernel_ = select_kernel(op, operands, outputs, {weights, KernelChoice::Fastest});
}

std::size_t InnerKernel::scratch_bytes() const { return aligned_size(kernel_->scratch_bytes()); }

void InnerKernel::feed(std::size_t slot, const void* data) {
  point_at(inputs_[slot].tensor(), data);
}

void InnerKernel::run(void* result, std::byte* scratch) {
  point_at(result_.tensor(), result);
  kernel_->run(Inputs(sources_), Outputs(std::array{&result_}), scratch);
}

}  // namespace ingot

#include "ir/ops/fused/part.h"

namespace ingot {

Tensor evaluate_part(const Operator& op, const std::vector<Tensor>& inputs) {
  const std::vector<Datum> data(inputs.begin(), inputs.end());
  Types types(inputs.size());
  std::vector<Operand> operands;
  std::vector<const Datum*> sources;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    types[i] = Type::of(inputs[i]);
    operands.push_back({&types[i]});
    sources.push_back(&data[i]);
  }
  const Type type = op.infer(Operands(operands, 1))[0];
  Datum result = Tensor::uninitialized(type.element, type.extents().value());
  Datum* const target = &result;
  op.evaluate(Inputs(sources), Outputs({&target, 1}));
  return result.tensor();
}

}  // namespace ingot

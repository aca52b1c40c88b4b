#include "ir/ops/control/if.h"

#include "ir/ops/control/bodies.h"

namespace ingot {

Types If::infer(const Operands& in) const {
  require_tensor_of(in.type(0), ElementType::Bool, "the condition");
  const Types inputs = input_types_from(in, 1);
  if (const std::optional<bool> condition = known_condition(in.tracked(0))) {
    return in.infer_body(*condition ? kThen : kElse, inputs);
  }
  Types types = in.infer_body(kThen, inputs);
  const Types others = in.infer_body(kElse, inputs);
  require(types.size() == others.size(), "its branches have {} and {} outputs", types.size(),
          others.size());
  for (std::size_t i = 0; i < types.size(); ++i) types[i] = either(types[i], others[i]);
  return types;
}

void If::evaluate(Inputs in, Outputs out) const {
  const std::vector<Datum> results =
      in.run_body(condition_of(in.datum(0)) ? kThen : kElse, inputs_from(in, 1));
  for (std::size_t i = 0; i < results.size(); ++i) out.set(i, results[i]);
}

}  // namespace ingot

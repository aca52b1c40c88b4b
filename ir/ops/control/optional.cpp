#include "ir/ops/control/optional.h"

namespace ingot {

Types Optional::infer(const Operands& in) const {
  if (in.has(0)) return {{in.element(0), in.type(0).shape, {}, in.type(0).is_sequence, true}};
  require(element.has_value(), "it needs an input or a type");
  return {{.element = *element, .is_sequence = is_sequence, .is_optional = true}};
}

void Optional::evaluate(Inputs in, Outputs out) const {
  out.set(0, in.has(0) ? in.datum(0) : Datum());
}

Types OptionalHasElement::infer(const Operands& in) const {
  Type type{ElementType::Bool, Dims{}};
  if (!in.has(0) || !in.type(0).is_optional) type.contents = Dims{in.has(0) ? 1 : 0};
  return {type};
}

void OptionalHasElement::evaluate(Inputs in, Outputs out) const {
  out.set(0, Tensor::scalar(in.has(0) && !in.datum(0).is_none()));
}

Types OptionalGetElement::infer(const Operands& in) const {
  Type type = in.type(0);
  type.is_optional = false;
  return {type};
}

void OptionalGetElement::evaluate(Inputs in, Outputs out) const {
  require(!in.datum(0).is_none(), "the optional is empty");
  out.set(0, in.datum(0));
}

}  // namespace ingot

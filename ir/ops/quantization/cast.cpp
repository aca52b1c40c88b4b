#include "ir/ops/quantization/cast.h"

#include "ir/convert.h"

namespace ingot {
namespace {

Dim truth_of(const Dim& element) {
  if (element.is_number()) return element.number() != 0 ? 1 : 0;
  return (element - 1).is_non_negative() ? Dim(1) : Dim();
}

Type retyped(const Operands& in, ElementType to) {
  require(to != ElementType::Undefined, "the attribute 'to' names no element type");
  return {to, in.type(0).shape};
}

}  // namespace

Types Cast::infer(const Operands& in) const {
  Type result = retyped(in, to);
  if (TypeSet{ElementType::I64, ElementType::I32, ElementType::Bool}.contains(to)) {
    result.contents = in.tracked(0);
  }
  if (result.contents && to == ElementType::Bool) {
    std::ranges::transform(*result.contents, result.contents->begin(), truth_of);
  }
  return {result};
}

void Cast::evaluate(Inputs in, Outputs out) const {
  if (kTinyFloats.contains(to) && in[0].type() != to) {
    encode_tiny_floats(convert(in[0], ElementType::F64), out[0], {saturate, round_mode});
  } else {
    convert_into(in[0], out[0]);
  }
}

Types BitCast::infer(const Operands& in) const {
  const Type result = retyped(in, to);
  require(bit_width(to) == bit_width(in.element(0)), "{} and {} differ in width", in.element(0),
          to);
  return {result};
}

void BitCast::evaluate(Inputs in, Outputs out) const {
  const auto viewed_as = [&](ElementType type) {
    return Tensor::wrap(type, in[0].shape(), in[0].data());
  };
  if (to == ElementType::Bool) {
    // No byte but 0 and 1 is a bool.
    convert_into(viewed_as(ElementType::U8), out[0]);
  } else if (bit_width(to) < 8) {
    // The unused bits of each byte follow the new type's sign.
    encode_tiny_integers(viewed_as(ElementType::I8), out[0]);
  } else {
    out[0].copy_from(viewed_as(to));
  }
}

}  // namespace ingot

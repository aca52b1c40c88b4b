#include "ir/ops/shape/identity.h"

#include "ir/convert.h"

namespace ingot {
namespace {

constexpr double kDefaultRatio = 0.5;

void refuse_dropping(bool is_training, double ratio) {
  if (is_training && ratio != 0) {
    unsupported("training mode drops elements at random; export the model for inference");
  }
}

}  // namespace

Types Identity::infer(const Operands& in) const {
  Type type = in.type(0);
  type.contents = in.tracked(0);
  return {type};
}

void Identity::evaluate(Inputs in, Outputs out) const { out.set(0, in.datum(0)); }

Types Dropout::infer(const Operands& in) const {
  in.require_element(1, kFloats | kTinyFloats);
  in.require_element(2, kBooleans);
  refuse_dropping(in.scalar(2) == 1, in.has(1) ? in.scalar(1).value_or(0) : kDefaultRatio);
  return {in.like(0), {ElementType::Bool, in.type(0).shape}};
}

void Dropout::evaluate(Inputs in, Outputs out) const {
  refuse_dropping(in.has(2) && to_scalar<std::int64_t>(in[2]) != 0,
                  in.has(1) ? to_scalar<double>(in[1]) : kDefaultRatio);
  out[0].copy_from(in[0]);
  if (out.has(1)) std::ranges::fill(out[1].mutable_values<bool>(), true);
}

}  // namespace ingot

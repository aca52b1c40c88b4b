#include "ir/ops/shape/generators.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/shape/integer_list.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// The distance is unsigned, because it may not fit an int64.
std::int64_t integer_count(std::int64_t start, std::int64_t limit, std::int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  const auto distance = static_cast<std::uint64_t>(std::max(start, limit)) -
                        static_cast<std::uint64_t>(std::min(start, limit));
  const auto step = static_cast<std::uint64_t>(delta);
  const std::uint64_t count = ((distance - 1) / (delta > 0 ? step : -step)) + 1;
  require(count <= INT64_MAX, "the range from {} to {} is too long", start, limit);
  return static_cast<std::int64_t>(count);
}

Dim symbolic_count(const Dim& start, const Dim& limit, const Dim& delta) {
  if (!delta.is_number()) return {};
  if (start.is_number() && limit.is_number()) {
    return integer_count(start.number(), limit.number(), delta.number());
  }
  const Dim sign = delta.number() > 0 ? 1 : -1;
  return maximum(ceil_divide((limit - start) * sign, delta * sign), 0);
}

Type integer_range(const Operands& in) {
  const auto operand = [&](std::size_t i) { return in.contents(i).value_or(Dims(1)).front(); };
  const Dim start = operand(0);
  const Dim delta = operand(2);
  const Dim count = symbolic_count(start, operand(1), delta);
  Type type{in.element(0), Dims{count}};
  if (count.is_number() && count.number() <= kMaxTrackedElements) {
    Dims& contents = type.contents.emplace();
    for (std::int64_t i = 0; i < count.number(); ++i) {
      contents.push_back(i == 0 ? start : contents.back() + delta);
    }
  }
  return type;
}

Type float_range(const Operands& in) {
  const std::optional<double> start = in.scalar(0);
  const std::optional<double> limit = in.scalar(1);
  const std::optional<double> delta = in.scalar(2);
  if (!start || !limit || !delta) return {in.element(0), Dims(1)};
  const double count = std::ceil((*limit - *start) / *delta);
  require(count < 0x1p63, "the range from {} to {} in steps of {} has no end", *start, *limit,
          *delta);
  return {in.element(0), Dims{Dim(static_cast<std::int64_t>(std::max(count, 0.0)))}};
}

/// Computes in Step, which for integers is unsigned so that a product may wrap on the way.
template <class Wide, class Step>
void fill_range(Inputs in, Tensor& target) {
  const auto start = static_cast<Step>(to_scalar<Wide>(in[0]));
  const auto delta = static_cast<Step>(to_scalar<Wide>(in[2]));
  Tensor wide = Tensor::uninitialized(element_type_of<Wide>(), target.shape());
  const std::span<Wide> values = wide.mutable_values<Wide>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<Wide>(start + (static_cast<Step>(i) * delta));
  }
  convert_into(wide, target);
}

}  // namespace

Types ConstantOfShape::infer(const Operands& in) const {
  require(value.size() == 1, "the value must have one element, but is {}", value);
  Type type{value.type(), integer_list(in, 0)};
  if (!type.shape) return {type};
  require_sizes(*type.shape, "the sizes");
  const Type value_type = Type::of(value);
  const std::optional<Dims> element = Operands({{&value_type, &value}}, 0).tracked(0);
  const Dim count = type.shape->size() <= 1 ? product(*type.shape) : Dim();
  if (element && count.is_number() && count.number() <= kMaxTrackedElements) {
    type.contents = Dims(count.number(), element->front());
  }
  return {type};
}

void ConstantOfShape::evaluate(Inputs /*in*/, Outputs out) const {
  broadcast_into(value.reshaped({}), out[0]);
}

Types Range::infer(const Operands& in) const {
  in.require_same_element();
  for (std::size_t i = 0; i < in.size(); ++i) {
    require(!in.ranked(i) || !differ(product(in.dims(i)), 1),
            "input {} must be a scalar, but is {}", i, in.type(i));
  }
  const bool is_float = kFloats.contains(in.element(0));
  require(is_float ? in.scalar(2) != 0 : in.integers(2) != Extents{0}, "delta cannot be zero");
  return {is_float ? float_range(in) : integer_range(in)};
}

void Range::evaluate(Inputs in, Outputs out) const {
  if (kFloats.contains(in[0].type())) {
    fill_range<double, double>(in, out[0]);
  } else {
    fill_range<std::int64_t, std::uint64_t>(in, out[0]);
  }
}

Types EyeLike::infer(const Operands& in) const {
  in.require_rank(0, 2);
  const ElementType element = dtype.value_or(in.element(0));
  require(kSignature.types.contains(element), "dtype is {}, but must be one of {}", element,
          kSignature.types);
  return {{element, in.type(0).shape.value_or(Dims(2))}};
}

void EyeLike::evaluate(Inputs /*in*/, Outputs out) const {
  Tensor eye = Tensor::uninitialized(ElementType::Bool, out[0].shape());
  bool* element = eye.mutable_values<bool>().data();
  for_each_index(eye.shape(), [&](const Extents& index) { *element++ = index[1] - index[0] == k; });
  convert_into(eye, out[0]);
}

}  // namespace ingot

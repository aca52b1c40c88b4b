#include "ir/ops/elementwise/unary.h"

#include <cmath>

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"
#include "ir/ops/elementwise/shape_rule.h"

namespace ingot {
namespace {

double real_function(UnaryKind kind, double x) {
  switch (kind) {
    case UnaryKind::Reciprocal:
      return 1 / x;
    case UnaryKind::Ceil:
      return std::ceil(x);
    case UnaryKind::Floor:
      return std::floor(x);
    case UnaryKind::Round:
      return std::nearbyint(x);
    case UnaryKind::Sqrt:
      return std::sqrt(x);
    case UnaryKind::Exp:
      return std::exp(x);
    case UnaryKind::Log:
      return std::log(x);
    case UnaryKind::Erf:
      return std::erf(x);
    case UnaryKind::Sin:
      return std::sin(x);
    case UnaryKind::Cos:
      return std::cos(x);
    case UnaryKind::Tan:
      return std::tan(x);
    case UnaryKind::Asin:
      return std::asin(x);
    case UnaryKind::Acos:
      return std::acos(x);
    case UnaryKind::Atan:
      return std::atan(x);
    case UnaryKind::Sinh:
      return std::sinh(x);
    case UnaryKind::Cosh:
      return std::cosh(x);
    case UnaryKind::Asinh:
      return std::asinh(x);
    case UnaryKind::Acosh:
      return std::acosh(x);
    case UnaryKind::Atanh:
      return std::atanh(x);
    default:
      internal_fault("{} is no function of real numbers", name_of(kind));
  }
}

constexpr auto kSign = []<class T>(T x) {
  if (x < T{0}) return static_cast<T>(-1);
  return x > T{0} ? T{1} : x;
};

Dim unary_content(UnaryKind kind, const Dim& x) {
  switch (kind) {
    case UnaryKind::Abs:
      return maximum(x, x * -1);
    case UnaryKind::Neg:
      return x * -1;
    case UnaryKind::Not:
      return symbolic::negation(x);
    default:
      return {};
  }
}

}  // namespace

Types infer_unary(UnaryKind kind, const Operands& in) {
  return {broadcast_type(in, kind == UnaryKind::IsNaN ? ElementType::Bool : in.element(0),
                         [kind](const Dims& x) { return unary_content(kind, x[0]); })};
}

void evaluate_unary(UnaryKind kind, Inputs in, Outputs out) {
  const auto map_numbers = [&](const auto& function) {
    dispatch_wide(in[0].type(), [&]<class T>() { map_elements<T>(in[0], out[0], function); });
  };
  switch (kind) {
    case UnaryKind::Abs:
      return map_numbers(arithmetic::kAbsolute);
    case UnaryKind::Neg:
      return map_numbers(arithmetic::kNegate);
    case UnaryKind::Sign:
      return map_numbers(kSign);
    case UnaryKind::Not:
      return map_elements<bool>(in[0], out[0], std::logical_not<>());
    case UnaryKind::BitwiseNot:
      return map_elements<std::uint64_t>(in[0], out[0], std::bit_not<>());
    case UnaryKind::IsNaN:
      return map_elements<double>(in[0], out[0], arithmetic::kIsNan);
    default:
      return map_elements<double>(in[0], out[0],
                                  [kind](double x) { return real_function(kind, x); });
  }
}

Types IsInf::infer(const Operands& in) const { return {broadcast_type(in, ElementType::Bool)}; }

void IsInf::evaluate(Inputs in, Outputs out) const {
  map_elements<double>(in[0], out[0], [&](double x) {
    return std::isinf(x) && (x < 0 ? detect_negative : detect_positive);
  });
}

}  // namespace ingot

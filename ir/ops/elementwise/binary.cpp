#include "ir/ops/elementwise/binary.h"

#include <cmath>

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"
#include "ir/ops/elementwise/shape_rule.h"

namespace ingot {
namespace {

bool compares(BinaryKind kind) {
  return kind >= BinaryKind::Equal && kind <= BinaryKind::GreaterOrEqual;
}

Dim binary_content(BinaryKind kind, const Dim& a, const Dim& b) {
  using symbolic::negation;
  switch (kind) {
    case BinaryKind::Add:
      return a + b;
    case BinaryKind::Sub:
      return a - b;
    case BinaryKind::Mul:
      return a * b;
    case BinaryKind::Div:
      return symbolic::quotient(a, b);
    case BinaryKind::Equal:
      return symbolic::equal(a, b);
    case BinaryKind::Less:
      return symbolic::less(a, b);
    case BinaryKind::LessOrEqual:
      return negation(symbolic::less(b, a));
    case BinaryKind::Greater:
      return symbolic::less(b, a);
    case BinaryKind::GreaterOrEqual:
      return negation(symbolic::less(a, b));
    case BinaryKind::And:
      return symbolic::conjunction(a, b);
    case BinaryKind::Or:
      return negation(symbolic::conjunction(negation(a), negation(b)));
    case BinaryKind::Xor:
      return negation(symbolic::equal(a, b));
    default:
      return {};
  }
}

template <class Function>
void combine_numbers(const Tensor& a, const Tensor& b, Tensor& out, const Function& function) {
  dispatch_wide<float>(a.type(), [&]<class T>() { combine_elements<T>(a, b, out, function); });
}

std::uint64_t wrapping_power(std::uint64_t base, std::uint64_t exponent) {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1U, base *= base) {
    if ((exponent & 1U) != 0) result *= base;
  }
  return result;
}

void power(const Tensor& base, const Tensor& exponent, Tensor& out) {
  if (kFloats.contains(base.type()) || kFloats.contains(exponent.type())) {
    combine_elements<double>(base, exponent, out,
                             [](double a, double b) { return std::pow(a, b); });
    return;
  }
  const bool signed_base = kSignedIntegers.contains(base.type());
  const bool signed_exponent = kSignedIntegers.contains(exponent.type());
  combine_elements<std::int64_t>(base, exponent, out, [&](std::int64_t a, std::int64_t b) {
    const bool inverts = signed_exponent && b < 0;
    require(!inverts || a != 0, "the integer zero is raised to a negative power");
    const bool is_unit = a == 1 || (signed_base && a == -1);
    return inverts && !is_unit ? 0 : static_cast<std::int64_t>(wrapping_power(a, b));
  });
}

/// With the sign of the dividend.
template <class T>
T truncated_remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return arithmetic::kSubtract(a, arithmetic::kMultiply(arithmetic::kDivide(a, b), b));
  }
}

}  // namespace

Types infer_binary(BinaryKind kind, const Operands& in) {
  if (kind == BinaryKind::Pow) {
    in.require_element(1, kNumbers);
  } else {
    in.require_same_element();
  }
  return {broadcast_type(in, compares(kind) ? ElementType::Bool : in.element(0),
                         [kind](const Dims& x) { return binary_content(kind, x[0], x[1]); })};
}

void evaluate_binary(BinaryKind kind, Inputs in, Outputs out) {
  const Tensor& a = in[0];
  const Tensor& b = in[1];
  Tensor& y = out[0];
  switch (kind) {
    case BinaryKind::Add:
      return combine_numbers(a, b, y, arithmetic::kAdd);
    case BinaryKind::Sub:
      return combine_numbers(a, b, y, arithmetic::kSubtract);
    case BinaryKind::Mul:
      return combine_numbers(a, b, y, arithmetic::kMultiply);
    case BinaryKind::Div:
      return combine_numbers(a, b, y, arithmetic::kDivide);
    case BinaryKind::Pow:
      return power(a, b, y);
    case BinaryKind::Equal:
      return combine_numbers(a, b, y, std::equal_to<>());
    case BinaryKind::Less:
      return combine_numbers(a, b, y, std::less<>());
    case BinaryKind::LessOrEqual:
      return combine_numbers(a, b, y, std::less_equal<>());
    case BinaryKind::Greater:
      return combine_numbers(b, a, y, std::less<>());
    case BinaryKind::GreaterOrEqual:
      return combine_numbers(b, a, y, std::less_equal<>());
    case BinaryKind::And:
    case BinaryKind::BitwiseAnd:
      return combine_elements<std::uint64_t>(a, b, y, std::bit_and<>());
    case BinaryKind::Or:
    case BinaryKind::BitwiseOr:
      return combine_elements<std::uint64_t>(a, b, y, std::bit_or<>());
    case BinaryKind::Xor:
    case BinaryKind::BitwiseXor:
      return combine_elements<std::uint64_t>(a, b, y, std::bit_xor<>());
  }
}

Types Mod::infer(const Operands& in) const {
  in.require_same_element();
  return {broadcast_type(in, in.element(0), [&](const Dims& x) {
    if (!x[1].is_non_negative()) return Dim();
    return x[0] - (x[1] * (fmod ? symbolic::quotient(x[0], x[1]) : floor_divide(x[0], x[1])));
  })};
}

void Mod::evaluate(Inputs in, Outputs out) const {
  dispatch_wide(in[0].type(), [&]<class T>() {
    combine_elements<T>(in[0], in[1], out[0], [&](T a, T b) {
      const T rest = truncated_remainder(a, b);
      return !fmod && rest != T{0} && (rest < T{0}) != (b < T{0}) ? rest + b : rest;
    });
  });
}

Types BitShift::infer(const Operands& in) const {
  in.require_same_element();
  return {broadcast_type(in, in.element(0))};
}

void BitShift::evaluate(Inputs in, Outputs out) const {
  combine_elements<std::uint64_t>(in[0], in[1], out[0], [&](std::uint64_t x, std::uint64_t bits) {
    if (bits >= std::numeric_limits<std::uint64_t>::digits) return std::uint64_t{0};
    return direction == ShiftDirection::Left ? x << bits : x >> bits;
  });
}

Types PRelu::infer(const Operands& in) const {
  in.require_same_element();
  if (in.ranked(0) && in.ranked(1)) {
    const Dims joint = broadcast(in.dims(0), in.dims(1));
    const auto fits = [](const Dim& a, const Dim& b) { return !differ(a, b); };
    require(std::ranges::equal(joint, in.dims(0), fits),
            "the slope {} does not broadcast to the data {}", in.dims(1), in.dims(0));
  }
  return {in.like(0)};
}

void PRelu::evaluate(Inputs in, Outputs out) const {
  combine_numbers(in[0], in[1], out[0], []<class T>(T x, T slope) {
    return x < T{0} ? arithmetic::kMultiply(x, slope) : x;
  });
}

std::optional<Activation> PRelu::activation(const Operands& in) const {
  const std::optional<double> slope = in.scalar(1);
  if (!slope || in.element(0) != ElementType::F32) return std::nullopt;
  return Activation{Activation::Kind::LeakyRelu, static_cast<float>(*slope)};
}

}  // namespace ingot

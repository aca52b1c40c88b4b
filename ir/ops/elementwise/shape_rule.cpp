#include "ir/ops/elementwise/shape_rule.h"

#include "base/error.h"

namespace ingot {
namespace {

std::optional<Dims> broadcast_contents(const Operands& in, const Type& output,
                                       const ContentRule& rule) {
  const std::optional<Extents> extents = output.extents();
  if (!extents) return std::nullopt;
  std::vector<Dims> inputs;
  for (std::size_t i = 0; i < in.size(); ++i) {
    std::optional<Dims> elements = in.tracked(i);
    if (!elements) return std::nullopt;
    inputs.push_back(std::move(*elements));
  }
  Dims contents(element_count(*extents));
  for (std::size_t at = 0; at < contents.size(); ++at) {
    Dims arguments;
    for (const Dims& input : inputs) arguments.push_back(input[input.size() == 1 ? 0 : at]);
    contents[at] = apply_rule(rule, arguments);
  }
  return contents;
}

}  // namespace

Dim apply_rule(const ContentRule& rule, const Dims& arguments) {
  try {
    return rule(arguments);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    return {};
  }
}

Type broadcast_type(const Operands& in, ElementType element, const ContentRule& rule) {
  Dims dims;
  bool ranked = true;
  for (std::size_t i = 0; i < in.size(); ++i) {
    ranked = in.ranked(i) && ranked;
    if (in.ranked(i)) dims = broadcast(dims, in.dims(i));
  }
  if (!ranked) return {element};
  Type type{element, std::move(dims)};
  if (rule) type.contents = broadcast_contents(in, type, rule);
  return type;
}

namespace symbolic {

Dim less(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return a.number() < b.number() ? 1 : 0;
  if ((a - b).is_non_negative()) return 0;
  if ((b - a - 1).is_non_negative()) return 1;
  return {};
}

Dim equal(const Dim& a, const Dim& b) {
  if (a == b) return 1;
  if (less(a, b) == 1 || less(b, a) == 1) return 0;
  return {};
}

Dim negation(const Dim& truth) { return Dim(1) - truth; }

Dim conjunction(const Dim& a, const Dim& b) { return a == 0 || b == 0 ? Dim(0) : a * b; }

Dim quotient(const Dim& a, const Dim& b) {
  if (b.is_number() && b.number() < 0) return quotient(a * -1, b * -1);
  if (!b.is_non_negative()) return {};
  Dim floor = floor_divide(a, b);
  if (a.is_non_negative() || floor * b == a) return floor;
  return floor_divide(maximum(a, 0), b) - floor_divide(maximum(a * -1, 0), b);
}

}  // namespace symbolic
}  // namespace ingot

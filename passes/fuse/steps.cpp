#include "passes/fuse/steps.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/fused/elementwise.h"
#include "passes/fuse/fused_nodes.h"

namespace ingot {
namespace {

using Kind = EpilogueStep::Kind;

/// The kinds for an operator whose first, or second, input is the value so far.
const std::map<std::string_view, std::array<std::optional<Kind>, 2>>& kinds() {
  static const std::map<std::string_view, std::array<std::optional<Kind>, 2>> table{
      {Add::kName, {Kind::Add, Kind::Add}},
      {Sum::kName, {Kind::Add, Kind::Add}},
      {Mul::kName, {Kind::Multiply, Kind::Multiply}},
      {Sub::kName, {Kind::Subtract, Kind::SubtractFrom}},
      {Div::kName, {Kind::Divide, Kind::DivideInto}},
      {Min::kName, {Kind::Minimum, Kind::Minimum}},
      {Max::kName, {Kind::Maximum, Kind::Maximum}},
      {PRelu::kName, {Kind::PRelu}},
      {Abs::kName, {Kind::Abs}},
      {Sqrt::kName, {Kind::Sqrt}},
      {Reciprocal::kName, {Kind::Reciprocal}},
      {Exp::kName, {Kind::Exp}},
      {Log::kName, {Kind::Log}},
      {Erf::kName, {Kind::Erf}},
      {Softplus::kName, {Kind::Softplus}},
      {Softsign::kName, {Kind::Softsign}}};
  return table;
}

/// A finite constant with one element that leaves the value's rank as it is.
std::optional<float> number(const Value* operand, const Value* value) {
  const Tensor* tensor = operand != nullptr ? operand->constant() : nullptr;
  const std::int64_t rank = value->type.shape ? std::ssize(*value->type.shape) : 0;
  if (tensor == nullptr || tensor->size() != 1 || tensor->rank() > rank) return std::nullopt;
  const auto result = to_scalar<float>(*tensor);
  return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

/// Adding -0 changes nothing, whereas adding 0 would turn -0 into 0.
Activation scaling(float factor) { return {Activation::Kind::Linear, factor, -0.0F}; }

/// A step with a number for its operand, as an activation that rounds alike and reads no memory.
std::optional<Activation> with_number(Kind kind, float number) {
  switch (kind) {
    case Kind::Add:
      return Activation{Activation::Kind::Linear, 1, number};
    case Kind::Multiply:
      return scaling(number);
    case Kind::Subtract:
      return Activation{Activation::Kind::Linear, 1, -number};
    case Kind::SubtractFrom:
      return Activation{Activation::Kind::Linear, -1, number};
    case Kind::Minimum:
      return Activation{Activation::Kind::Clip, -INFINITY, number};
    case Kind::Maximum:
      return Activation{Activation::Kind::Clip, number, INFINITY};
    case Kind::PRelu:
      return Activation{Activation::Kind::LeakyRelu, number};
    default:
      return std::nullopt;
  }
}

bool is_f32_elementwise(const Node& node) {
  return node.op().has(Trait::Elementwise) && node.output()->type.element == ElementType::F32 &&
         node.input(0)->type.element == ElementType::F32;
}

/// Any other step would take a layer out of its fastest kernel, and is better off in a chain.
bool suits(const EpilogueStep& step, const Node& producer) {
  return step.suits_layers() || producer.op().is<FusedElementwise>();
}

}  // namespace

bool is_activation(const Node& node) { return node.op().activation(node.operands()).has_value(); }

std::optional<OperandStep> read_step(const Node& node, const Value* value) {
  if (!is_f32_elementwise(node)) return std::nullopt;
  const Operator& op = node.op();
  const std::size_t slot = node.input(0) == value ? 0 : 1;
  if (const std::optional<Activation> activation = op.activation(node.operands())) {
    return slot == 0 ? std::optional(OperandStep{{.activation = *activation}}) : std::nullopt;
  }
  if (op.is<Neg>()) return OperandStep{{.activation = scaling(-1)}};
  Value* operand = node.input(1 - slot);
  if ((op.is<Mul>() && operand == value) ||
      (op.is<Pow>() && slot == 0 && number(operand, value) == 2)) {
    return OperandStep{{Kind::Square}};
  }
  const auto found = kinds().find(op.name());
  if (found == kinds().end() || !found->second[slot] || operand == value) return std::nullopt;
  const EpilogueStep step{*found->second[slot]};
  if (node.inputs().size() != (step.has_operand() ? 2 : 1)) return std::nullopt;
  const std::optional<float> known = number(operand, value);
  const std::optional<Activation> activation =
      known ? with_number(step.kind, *known) : std::nullopt;
  return activation ? OperandStep{{.activation = *activation}} : OperandStep{step, operand};
}

Pattern step_on(const Pattern& value) {
  const Pattern anything = Pattern::value([](const Value& /*value*/) { return true; });
  return node_where(is_f32_elementwise, value) | node_where(is_f32_elementwise, anything, value);
}

bool enlarges(const Value* operand, const Value* value) {
  if (operand == nullptr) return false;
  const std::optional<Dims>& own = value->type.shape;
  const std::optional<Dims>& other = operand->type.shape;
  if (!own || !other || other->size() > own->size()) return true;
  return !std::equal(other->rbegin(), other->rend(), own->rbegin(),
                     [](const Dim& theirs, const Dim& ours) { return ours != 1 || theirs == 1; });
}

Pattern AppendStep::pattern() const { return step_on(node_where(takes_steps).as(producer)); }

Rewrite AppendStep::rewrite(const Match& match, Patch& patch) const {
  const std::optional<OperandStep> step = read_step(match.root(), match[producer]);
  if (!step || !suits(step->step, match.node(producer))) return decline();
  if (enlarges(step->operand, match[producer]))
    return decline("the operand may enlarge the result");
  return extend_epilogue(patch, match.node(producer), {{step->step}}, step->operand);
}

}  // namespace ingot

#include "pipeline/data/random_values.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/fused/weights_only.h"

namespace ingot {
namespace {

/// The size of the axis that this use indexes, if it is an index and the size is known.
std::optional<std::int64_t> table_size(const Use& use) {
  const bool is_gathered = use.node->op().name() == "Gather" && use.slot == 1;
  const bool is_embedded = use.node->op().is<FusedEmbedding>() && use.slot == FusedLayer::kData;
  if (!is_gathered && !is_embedded) return std::nullopt;
  const std::optional<Dims>& table =
      use.node->input(is_embedded ? FusedLayer::kWeights : 0)->type.shape;
  if (!table) return std::nullopt;
  const auto axis = AttributeReader(use.node->op().attributes()).take<std::int64_t>("axis");
  const Dim& size = (*table)[normalize_axis(axis.value_or(0), std::ssize(*table))];
  return size.is_number() ? std::optional(size.number()) : std::nullopt;
}

/// The smallest table that the value's elements index, moved or cast as they may be on the way.
std::optional<std::int64_t> smallest_table(const Value& input) {
  std::optional<std::int64_t> smallest;
  std::set<const Value*> seen;
  for (std::vector<const Value*> pending = {&input}; !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    for (const Use& use : value->uses()) {
      const Operator& op = use.node->op();
      if (const std::optional<std::int64_t> size = table_size(use)) {
        smallest = std::min(smallest.value_or(*size), *size);
      } else if (use.slot == 0 && (op.has(Trait::Reshapes) || op.has(Trait::SelectsElements) ||
                                   op.name() == "Cast")) {
        for (const Value* output : use.node->outputs()) {
          if (seen.insert(output).second) pending.push_back(output);
        }
      }
    }
  }
  return smallest;
}

struct ValueBounds {
  double low;
  double high;  ///< Not included, unless it equals `low`.
};

ValueBounds integer_interval(const GraphInput& input, const Extents& shape, bool wide) {
  constexpr double kByteValues = 256;
  const ElementType type = input.value->type.element;
  if (const std::optional<std::int64_t> size = smallest_table(*input.value)) {
    // The largest value of a narrow type may lie below the table's size.
    const int value_bits = bit_width(type) - (kSignedIntegers.contains(type) ? 1 : 0);
    return {0, std::min(static_cast<double>(*size), std::ldexp(1.0, value_bits))};
  }
  if (type == ElementType::U8) return {0, kByteValues};
  if (type == ElementType::I8) return {-kByteValues / 2, kByteValues / 2};
  if (type == ElementType::Bool) return {0, 2};
  // Scalars and vectors tend to be lengths, counts and shapes, for which 1 is the safest.
  if (shape.size() <= 1) return {1, 1};
  return {0, wide ? kByteValues / 2 : 2};
}

}  // namespace

Tensor random_values(const GraphInput& input, const Extents& shape, Spread spread,
                     std::mt19937& random) {
  const ElementType type = input.value->type.element;
  const bool is_float = (kFloats | kTinyFloats).contains(type);
  ValueBounds interval = is_float ? ValueBounds{spread.negative ? -1.0 : 0.0, 1}
                                  : integer_interval(input, shape, spread.wide);
  constexpr ValueBounds kSetting{1, 1.5};
  if (is_float && spread.has_settings && shape.size() <= 1 && element_count(shape) == 1)
    interval = kSetting;
  if (mentions(input.name, "mask")) interval = {1, 1};

  Tensor tensor = Tensor::uninitialized(ElementType::F64, shape);
  for (double& value : tensor.mutable_values<double>()) {
    // The standard's distributions differ between libraries; its engines do not.
    const double unit = std::ldexp(random(), -static_cast<int>(std::mt19937::word_size));
    value = interval.low + (unit * (interval.high - interval.low));
    if (!is_float) value = std::floor(value);
  }
  return convert(tensor, type);
}

}  // namespace ingot

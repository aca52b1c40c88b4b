// Completes normalizations with what stands around them: the reshapes that form groups, and the
// scale and bias.
#include "passes/simplify/normalization_scales.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/strided_copy.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

using Numbers = std::vector<double>;

bool all_finite(const Numbers& values) {
  // What is folded has to fit f32, too.
  return std::ranges::all_of(
      values, [](double value) { return std::abs(value) <= std::numeric_limits<float>::max(); });
}

bool is_trailing(const Node& node) { return is_any_of<LayerNormalization, RMSNormalization>(node); }

bool is_f32_normalization(const Node& node) {
  const auto is_fixed = [](const Value* input) {
    return input == nullptr ||
           (input->constant() != nullptr && input->type.element == ElementType::F32);
  };
  return (is_trailing(node) || is_any_of<GroupNormalization, InstanceNormalization>(node)) &&
         node.output_count() == 1 && node.input(0)->type.shape &&
         node.input(0)->type.element == ElementType::F32 && is_fixed(node.input(1)) &&
         is_fixed(node.input(2));
}

std::int64_t first_axis(const Node& node) {
  const auto* layer = node.op().as<LayerNormalization>();
  return normalize_axis(layer != nullptr ? layer->axis : node.op().as<RMSNormalization>()->axis,
                        std::ssize(*node.input(0)->type.shape));
}

struct ScaleIntoNormalization {
  Capture normalized, operand;
  Pattern pattern() const {
    return op<Mul, Add>(node_where(is_f32_normalization).as(normalized), constant(operand));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.node(normalized);
    const bool scales = match.root().op().is<Mul>();
    if (!scales && node.op().is<RMSNormalization>()) return decline();
    const Dims& shape = *node.input(0)->type.shape;
    const auto layout = is_trailing(node) ? ScaleLayout::trailing(shape, first_axis(node))
                                          : ScaleLayout::channels(shape);
    if (!layout) return decline();
    const auto read = [&](const Value* input) -> std::optional<Numbers> {
      if (input == nullptr) return layout->values(nullptr, 0);
      return is_trailing(node) ? layout->values(input) : to_vector<double>(*input->constant());
    };
    std::optional<Numbers> scale = read(node.input(1));
    std::optional<Numbers> bias = read(node.input(2));
    const std::optional<Numbers> change = layout->values(match[operand]);
    if (!scale || !bias || !change) return decline();
    for (std::size_t i = 0; i < change->size(); ++i) {
      if (scales) (*scale)[i] *= (*change)[i];
      (*bias)[i] = scales ? (*bias)[i] * (*change)[i] : (*bias)[i] + (*change)[i];
    }
    if (!all_finite(*scale) || !all_finite(*bias)) return decline();
    std::vector<Value*> inputs = {node.input(0),
                                  patch.constant(layout->tensor(*scale, ElementType::F32))};
    if (!scales || node.input(2) != nullptr) {
      inputs.push_back(patch.constant(layout->tensor(*bias, ElementType::F32)));
    }
    return patch.add(node.op(), inputs);
  }
};

/// A normalization of each [n, g] of data that is reshaped to [N, G, ...] and back.
struct NormalizationOfGroups {
  Capture x, normalized;
  Pattern pattern() const {
    const auto reshapes = [](const Node& node) { return node.op().has(Trait::Reshapes); };
    return node_where(reshapes,
                      node_where(is_f32_normalization, node_where(reshapes, x)).as(normalized));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.node(normalized);
    const auto* instance = node.op().as<InstanceNormalization>();
    const auto* layer = node.op().as<LayerNormalization>();
    const Dims& grouped = *node.input(0)->type.shape;
    const std::optional<Dims>& shape = match[x]->type.shape;
    if ((instance == nullptr && (layer == nullptr || first_axis(node) != 2)) || !shape ||
        shape->size() < 2 || shape != match.root().output()->type.shape ||
        (*shape)[0] != grouped[0]) {
      return decline();
    }
    const auto layout = ScaleLayout::channels(*shape);
    if (!layout || !ScaleLayout::channels(grouped)) return decline();
    const std::int64_t channels = (*shape)[1].number();
    const std::int64_t groups = grouped[1].number();
    if (channels % groups != 0) return decline();

    std::vector<Value*> inputs = {match[x]};
    for (const Value* input : {node.input(1), node.input(2)}) {
      const Numbers given = input != nullptr ? to_vector<double>(*input->constant()) : Numbers{0};
      if (given.empty() ||
          (layer != nullptr && std::ranges::count(given, given[0]) != std::ssize(given))) {
        return decline();
      }
      Numbers values(channels);
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        values[channel] = given[layer != nullptr ? 0 : channel / (channels / groups)];
      }
      inputs.push_back(patch.constant(layout->tensor(values, ElementType::F32)));
    }
    return patch.add(
        GroupNormalization{groups, layer != nullptr ? layer->epsilon : instance->epsilon}, inputs);
  }
};

}  // namespace

std::optional<ScaleLayout> ScaleLayout::of(const Dims& data, std::int64_t first, std::int64_t end) {
  // Beyond this, a scale of ones would make a small file large.
  constexpr std::int64_t kMaxElements = 1 << 16;
  if (end > std::ssize(data)) return std::nullopt;
  ScaleLayout layout;
  layout.padded_.assign(data.size(), 1);
  std::int64_t room = kMaxElements;
  for (std::int64_t axis = first; axis < end; ++axis) {
    if (!data[axis].is_number() || data[axis].number() < 1) return std::nullopt;
    layout.padded_[axis] = layout.sizes_.emplace_back(data[axis].number());
    room /= data[axis].number();
  }
  return room > 0 ? std::optional(layout) : std::nullopt;
}

std::optional<ScaleLayout> ScaleLayout::trailing(const Dims& data, std::int64_t axis) {
  return of(data, axis, std::ssize(data));
}

std::optional<ScaleLayout> ScaleLayout::channels(const Dims& data) { return of(data, 1, 2); }

std::optional<Numbers> ScaleLayout::values(const Value* constant, double factor) const {
  const Tensor tensor = constant != nullptr ? *constant->constant() : Tensor::scalar(1.0);
  const Extents& shape = tensor.shape();
  if (shape.size() > padded_.size() ||
      !std::equal(shape.rbegin(), shape.rend(), padded_.rbegin(),
                  [](std::int64_t size, std::int64_t room) { return size == 1 || size == room; })) {
    return std::nullopt;
  }
  Numbers values = to_vector<double>(broadcasted(tensor, padded_));
  for (double& value : values) value *= factor;
  return all_finite(values) ? std::optional(values) : std::nullopt;
}

Tensor ScaleLayout::tensor(const Numbers& values, ElementType type) const {
  return convert(Tensor::vector(values), type).reshaped(sizes_);
}

Pass complete_normalizations() {
  return rewrite_pass<NormalizationOfGroups, ScaleIntoNormalization>(
      "normalization-scales",
      "Recognizes GroupNorm, and folds scales and shifts into the normalization before them.");
}

}  // namespace ingot

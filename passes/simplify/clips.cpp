// Relu, Clip, and Min or Max with a number all bound their input, and two in a row are one.
#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/variadic.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// min(max(data, low), high), where low <= high.
struct Bounded {
  Value* data;
  float low = -kInfinity;
  float high = kInfinity;
};

std::optional<Bounded> as_bounded(const Node& node) {
  if (!is_any_of<Relu, Clip, Min, Max>(node) || node.output()->type.element != ElementType::F32) {
    return std::nullopt;
  }
  if (node.op().is<Relu>()) return Bounded{node.input(0), 0};
  if (const auto clip = node.op().activation(node.operands())) {
    return Bounded{node.input(0), clip->alpha, clip->beta};
  }
  if (node.op().is<Clip>() || node.inputs().size() != 2) return std::nullopt;
  const std::size_t slot = node.input(0)->constant() != nullptr ? 1 : 0;
  Value* data = node.input(slot);
  const Value* limit = node.input(1 - slot);
  const std::optional<double> number = uniform_value(limit);
  if (!number || std::isnan(*number) || !broadcast_keeps_shape(data, limit->type.shape)) {
    return std::nullopt;
  }
  Bounded bounded{data};
  (node.op().is<Max>() ? bounded.low : bounded.high) = static_cast<float>(*number);
  return bounded;
}

bool is_relu(const Bounded& bounded) { return bounded.low == 0 && bounded.high == kInfinity; }

Value* add_bounded(const Bounded& bounded, Patch& patch) {
  if (is_relu(bounded)) return patch.add(Relu{}, {bounded.data});
  // Both bounds are given, since other runtimes take the largest finite number for a missing one.
  return patch.add(Clip{}, {bounded.data, patch.constant(Tensor::scalar(bounded.low)),
                            patch.constant(Tensor::scalar(bounded.high))});
}

bool bounds(const Node& node) { return as_bounded(node).has_value(); }

struct MergeBounds {
  Capture first;
  Pattern pattern() const { return node_where(bounds, node_where(bounds).as(first)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<Bounded> inner = as_bounded(match.node(first));
    const std::optional<Bounded> outer = as_bounded(match.root());
    if (!inner || !outer || outer->data != match[first]) return decline();
    return add_bounded({inner->data, std::clamp(inner->low, outer->low, outer->high),
                        std::clamp(inner->high, outer->low, outer->high)},
                       patch);
  }
};

struct RecognizeRelu {
  Pattern pattern() const { return op_starting<Clip, Max>(); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<Bounded> bounded = as_bounded(match.root());
    return bounded && is_relu(*bounded) ? add_bounded(*bounded, patch) : decline();
  }
};

}  // namespace

Pass merge_clips() {
  return rewrite_pass<MergeBounds, RecognizeRelu>(
      "merge-clips", "Turns a chain of Relu, Clip, Min and Max into one Relu or Clip.");
}

}  // namespace ingot

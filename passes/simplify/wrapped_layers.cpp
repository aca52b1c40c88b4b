// Converters put a Transpose behind each convolution, and a Squeeze behind one that stands for a 1D
// convolution. Moved in front of these, a bias and an activation can join their layer, and the
// Squeeze meets the next layer's Unsqueeze.
#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/strided_copy.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"
#include "passes/simplify/transpose_regions.h"

namespace ingot {
namespace {

/// The axes of size one that `wide` has beyond `narrow`, if the two differ in nothing else.
std::optional<Extents> extra_axes(const Dims& wide, const Dims& narrow) {
  Extents extra;
  auto next = narrow.begin();
  for (std::int64_t axis = 0; axis < std::ssize(wide); ++axis) {
    if (next != narrow.end() && *next == wide[axis]) {
      ++next;
    } else if (wide[axis] == 1) {
      extra.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return next == narrow.end() && !extra.empty() ? std::optional(extra) : std::nullopt;
}

/// The one input that is not a constant, if the node works element by element.
Value* sole_data(const Node& node) {
  if (!node.op().has(Trait::Elementwise) || node.op().has(Trait::Opaque)) return nullptr;
  std::vector<Value*> data = node.inputs();
  std::erase_if(
      data, [](const Value* input) { return input == nullptr || input->constant() != nullptr; });
  return data.size() == 1 ? data[0] : nullptr;
}

bool follows_convolution(const Value* value) {
  // Enough for a Transpose, a bias, a written-out batch normalization and an activation.
  constexpr int kMaxSteps = 6;
  for (int step = 0; step < kMaxSteps && value != nullptr && value->producer() != nullptr; ++step) {
    const Node& node = *value->producer();
    if (is_any_of<Conv, ConvTranspose>(node)) return true;
    value = node.op().is<Transpose>() ? node.input(0) : sole_data(node);
  }
  return false;
}

/// The node that only rearranges a convolution's result for this one, which keeps its shape.
const Node* wrapper_before(const Node& node) {
  const Value* data = sole_data(node);
  const Node* wrapper = data != nullptr ? data->producer() : nullptr;
  if (wrapper == nullptr || !(wrapper->op().has(Trait::Reshapes) || wrapper->op().is<Transpose>()))
    return nullptr;
  const auto fits = [&](const Value* input) {
    return input == nullptr || input == data || broadcast_keeps_shape(data, input->type.shape);
  };
  return data->sole_reader() != nullptr && known_rank(data) && known_rank(wrapper->input(0)) &&
                 std::ranges::all_of(node.inputs(), fits) && follows_convolution(wrapper->input(0))
             ? wrapper
             : nullptr;
}

/// Adds the node on the wrapper's input. `unwrap` gets its constants at the rank of its old data.
template <class Unwrap>
Value* add_unwrapped(const Node& node, const Node& wrapper, Patch& patch, const Unwrap& unwrap) {
  std::vector<Value*> inputs = node.inputs();
  for (Value*& input : inputs) {
    if (input == wrapper.output()) {
      input = wrapper.input(0);
    } else if (input != nullptr && input->constant()->size() != 1) {
      Extents shape = input->constant()->shape();
      shape.insert(shape.begin(), wrapper.output()->type.shape->size() - shape.size(), 1);
      input = patch.constant(unwrap(input->constant()->reshaped(shape)));
    }
  }
  Value* result = patch.add(node.op(), inputs);
  result->origin.tensor = node.output()->origin.tensor + "/unwrapped";
  return result;
}

struct HoistAboveWrapper {
  Pattern pattern() const {
    return node_where([](const Node& node) { return node.op().has(Trait::Elementwise); });
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node* wrapper = wrapper_before(match.root());
    if (wrapper == nullptr) return decline();
    if (const std::optional<Permutation> order = transposition_of(wrapper)) {
      Value* hoisted = add_unwrapped(match.root(), *wrapper, patch, [&](const Tensor& constant) {
        return transposed(constant, inverse(*order));
      });
      return patch.add_helper(wrapper->op(), {hoisted}, wrapper);
    }
    const std::optional<Extents> extra =
        extra_axes(*wrapper->input(0)->type.shape, *wrapper->output()->type.shape);
    if (!extra) return decline();
    Value* hoisted = add_unwrapped(match.root(), *wrapper, patch, [&](const Tensor& constant) {
      Extents shape = constant.shape();
      for (const std::int64_t axis : *extra) shape.insert(shape.begin() + axis, 1);
      return constant.reshaped(shape);
    });
    return patch.add_helper(Squeeze{}, {hoisted, patch.constant(Tensor::vector(*extra))}, wrapper);
  }
};

struct PoolAboveSqueeze {
  Capture x, squeezed;
  Pattern pattern() const {
    const auto reshapes = [](const Node& node) { return node.op().has(Trait::Reshapes); };
    return op<GlobalAveragePool, GlobalMaxPool>(node_where(reshapes, x).as(squeezed));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (!known_rank(match[x]) || !known_rank(match[squeezed]) || !follows_convolution(match[x])) {
      return decline();
    }
    const std::optional<Extents> extra =
        extra_axes(*match[x]->type.shape, *match[squeezed]->type.shape);
    constexpr std::int64_t kFirstSpatialAxis = 2;
    if (!extra || extra->front() < kFirstSpatialAxis) return decline();
    Value* pooled = patch.add(match.root().op(), {match[x]});
    pooled->origin.tensor = match.root().output()->origin.tensor + "/unwrapped";
    return patch.add_helper(Squeeze{}, {pooled, patch.constant(Tensor::vector(*extra))},
                            &match.node(squeezed));
  }
};

}  // namespace

Pass unwrap_layers() {
  return rewrite_pass<HoistAboveWrapper, PoolAboveSqueeze>(
      "unwrap-layers",
      "Moves a bias, activation or global pool in front of the Transpose or Squeeze after a "
      "convolution.");
}

}  // namespace ingot

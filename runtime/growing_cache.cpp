#include "runtime/growing_cache.h"

#include "ir/assumption.h"
#include "ir/ops/control/if.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/cache_update.h"
#include "ir/ops/fused/require_equal_sizes.h"

namespace ingot {
namespace {

/// For an If's input and output. Its branches do not take the condition.
const Node* appender_in(const Graph& branch, std::size_t slot, std::size_t output) {
  return appender_of(*branch.inputs().at(slot - 1).value, branch, output);
}

}  // namespace

Tensor GrowingCache::with_capacity(std::int64_t rows) const {
  Extents shape = shape_;
  shape[kRowAxis] = rows;
  Tensor copy = Tensor::uninitialized(ElementType::F32, shape);
  const std::int64_t used = shape_[kRowAxis] * shape[3];
  for (std::int64_t head = 0; used > 0 && head < shape[0] * shape[1]; ++head) {
    std::copy_n(&storage_.bits<float>()[head * storage_.shape()[kRowAxis] * shape[3]], used,
                &copy.mutable_bits<float>()[head * rows * shape[3]]);
  }
  return copy;
}

Tensor GrowingCache::room_for(std::int64_t rows) {
  constexpr std::int64_t kLeastSpareRows = 64;
  if (rows > storage_.shape()[kRowAxis])
    storage_ = with_capacity(rows + std::max(rows / 2, kLeastSpareRows));
  return storage_;
}

Tensor GrowingCache::stand_in(const Extents& shape) const {
  return storage_.reshaped({storage_.size()}).rows(0, element_count(shape)).reshaped(shape);
}

const Node* appender_of(const Value& past, const Graph& graph, std::size_t index) {
  Value* const own = graph.outputs().at(index).value;
  const Value& present = *own;
  const Node* node = present.producer();
  if (node == nullptr || past.is_graph_output() ||
      std::ranges::count(graph.outputs(), own, &GraphOutput::value) > 1) {
    return nullptr;
  }
  const std::vector<Value*> outputs = node->outputs();
  const std::size_t output = std::ranges::find(outputs, own) - outputs.begin();
  const std::size_t slot = std::ranges::find(node->inputs(), &past) - node->inputs().begin();
  const auto spares_elements = [&](const Use& use) {
    const Operator& op = use.node->op();
    return op.has(Trait::ReadsShapeOnly) || (use.node == node && use.slot == slot) ||
           (op.is<RequireFullCache>() && use.slot >= RequireFullCache::kFirstCache) ||
           (op.is<RequireEqualSizes>() && use.slot > 0);
  };
  if (slot == node->inputs().size() || !std::ranges::all_of(past.uses(), spares_elements) ||
      !std::ranges::all_of(present.uses(), spares_elements)) {
    return nullptr;
  }
  if (node->op().is<FusedAttention>())
    return output > 0 && slot == FusedAttention::past_of(output) ? node : nullptr;
  if (!node->op().is<If>()) return nullptr;
  for (const Graph& branch : node->bodies) {
    if (const Node* inner = appender_in(branch, slot, output)) return inner;
  }
  return nullptr;
}

GrowingCaches caches_in_branch(const GrowingCaches& caches, const Node& node, const Graph& branch) {
  GrowingCaches inner;
  for (std::size_t output = 0; output < node.output_count(); ++output) {
    const auto found = caches.find(node.output(output));
    if (found == caches.end()) continue;
    const auto [cache, past, appender] = found->second;
    const std::size_t slot = std::ranges::find(node.inputs(), past) - node.inputs().begin();
    if (appender_in(branch, slot, output) != appender)
      throw BrokenAssumption("this branch does not append to the cache");
    inner[branch.outputs()[output].value] = {cache, branch.inputs()[slot - 1].value, appender};
  }
  return inner;
}

}  // namespace ingot

#include "runtime/growing_cache.h"

#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/cache_update.h"

namespace ingot {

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

bool can_grow_in_place(const Value& past, const Value& present) {
  const Node* node = present.producer();
  if (node == nullptr || !node->op().is<FusedAttention>() || &present == node->output())
    return false;
  const std::size_t slot = FusedAttention::past_of(&present == node->output(1) ? 1 : 2);
  const auto spares_elements = [&](const Use& use) {
    return use.node->op().has(Trait::ReadsShapeOnly) || (use.node == node && use.slot == slot) ||
           (use.node->op().is<RequireFullCache>() && use.slot >= RequireFullCache::kFirstCache);
  };
  return node->input(slot) == &past && !past.is_graph_output() &&
         std::ranges::all_of(past.uses(), spares_elements) &&
         std::ranges::all_of(present.uses(), spares_elements);
}

}  // namespace ingot

#include "ir/ops/fused/head_view.h"

namespace ingot {

Dims HeadView::dims(const Dims& stored) const {
  const std::size_t rank = layout == HeadLayout::Split ? 4 : 3;
  require(stored.size() == rank, "{} heads need rank {}, but have the shape {}", name_of(layout),
          rank, stored);
  if (layout == HeadLayout::Split) return stored;
  if (layout == HeadLayout::Stacked) {
    // A stack of one is broadcast to every batch item and head.
    if (heads == 0 || stored[0] == 1) return {1, stored[0], stored[1], stored[2]};
    require(heads > 0 && !differ(floor_divide(stored[0], heads) * heads, stored[0]),
            "the shape {} is no stack of {} heads", stored, heads);
    return {floor_divide(stored[0], heads), heads, stored[1], stored[2]};
  }
  require(heads > 0 && size > 0 && offset >= 0 && stride >= size,
          "there cannot be {} heads of size {}, every {} columns from column {}", heads, size,
          stride, offset);
  const std::int64_t end =
      checked_add(checked_add(offset, size), checked_multiply(heads - 1, stride));
  require(!stored[2].is_number() || end <= stored[2].number(),
          "the heads need {} columns, but the shape is {}", end, stored);
  const bool is_batch_first = layout == HeadLayout::Joined;
  return {stored[is_batch_first ? 0 : 1], heads, stored[is_batch_first ? 1 : 0], size};
}

StridedView HeadView::strided(const Extents& stored) const {
  const Extents extents = *to_extents(dims(to_dims(stored)));
  if (!has_columns(layout)) return {extents, strides_of(extents)};
  Extents outer = strides_of(stored);
  if (layout == HeadLayout::SequenceFirst) std::swap(outer[0], outer[1]);
  return {extents, {outer[0], stride, outer[1], 1}, offset};
}

Dims stored_dims(HeadLayout layout, const Dims& heads) {
  using enum HeadView::Axis;
  if (layout == HeadLayout::Split) return heads;
  if (layout == HeadLayout::Stacked) {
    return {heads[kBatch] * heads[kHeads], heads[kSequence], heads[kSize]};
  }
  Dims stored{heads[kBatch], heads[kSequence], heads[kHeads] * heads[kSize]};
  if (layout == HeadLayout::SequenceFirst) std::swap(stored[0], stored[1]);
  return stored;
}

StridedView dense_heads(HeadLayout layout, const Extents& heads) {
  using enum HeadView::Axis;
  const HeadView view{layout, heads[kHeads], heads[kSize], 0, heads[kSize]};
  return view.strided(*to_extents(stored_dims(layout, to_dims(heads))));
}

}  // namespace ingot

#include "passes/fuse/attention/axis_order.h"

#include <ranges>

namespace ingot {
namespace {

using enum HeadView::Axis;

std::array<HeadView::Axis, 4> axes_of(HeadLayout layout) {
  if (layout == HeadLayout::Joined) return {kBatch, kSequence, kHeads, kSize};
  if (layout == HeadLayout::SequenceFirst) return {kSequence, kBatch, kHeads, kSize};
  return {kBatch, kHeads, kSequence, kSize};
}

}  // namespace

AxisOrder::AxisOrder(HeadLayout layout, Dims heads) : heads_(std::move(heads)) {
  for (const HeadView::Axis axis : axes_of(layout)) {
    if (heads_[axis] != 1) factors_.push_back({heads_[axis], axis});
  }
}

std::optional<std::vector<AxisOrder::Factors>> AxisOrder::grouped(const Dims& shape) const {
  std::vector<Factors> groups;
  auto next = factors_.begin();
  for (const Dim& size : shape) {
    Factors& group = groups.emplace_back();
    for (Dim covered = 1; covered != size; covered = covered * group.back().size) {
      if (next == factors_.end()) return std::nullopt;
      group.push_back(*next++);
    }
  }
  return next == factors_.end() ? std::optional(groups) : std::nullopt;
}

void AxisOrder::assign(const std::vector<Factors>& groups) {
  factors_.clear();
  std::ranges::copy(std::views::join(groups), std::back_inserter(factors_));
}

bool AxisOrder::transpose(const Dims& shape, const Permutation& permutation) {
  const auto groups = grouped(shape);
  if (groups) assign(permute(*groups, permutation));
  return groups.has_value();
}

bool AxisOrder::widen(const Dims& shape, std::size_t axis, std::int64_t index, std::int64_t count) {
  auto groups = grouped(shape);
  if (!groups) return false;
  Factors& group = (*groups)[axis];
  if (count != 1) group.insert(group.begin(), {count, std::nullopt, index});
  assign(*groups);
  return true;
}

std::optional<HeadView> AxisOrder::columns_view(HeadLayout layout) const {
  if (!heads_[kHeads].is_number() || !heads_[kSize].is_number() || heads_[kHeads] == 0 ||
      heads_[kSize] == 0) {
    return std::nullopt;
  }
  const std::int64_t size = heads_[kSize].number();
  HeadView view{layout, heads_[kHeads].number(), size, 0, size};
  Dim stride = 1;
  for (const Factor& factor : std::views::reverse(factors_)) {
    if (factor.axis == kSize && stride != 1) return std::nullopt;
    if (!factor.axis || factor.axis == kHeads) {
      if (!stride.is_number()) return std::nullopt;
      if (factor.axis) view.stride = stride.number();
      view.offset += factor.index * stride.number();
    }
    stride = stride * factor.size;
  }
  return view;
}

std::optional<HeadView> AxisOrder::view(HeadLayout layout, const Dims& shape) const {
  const Factors wanted = AxisOrder(layout, heads_).factors_;
  Factors own = factors_;
  if (has_columns(layout)) {
    // Parts may lie among the columns only.
    const auto is_outer = [](const Factor& f) { return f.axis == kBatch || f.axis == kSequence; };
    if (!std::ranges::is_partitioned(own, is_outer)) return std::nullopt;
    std::erase_if(own, [](const Factor& factor) { return !factor.axis; });
  }
  if (!std::ranges::equal(own, wanted, {}, &Factor::axis, &Factor::axis)) return std::nullopt;

  const Dims stored = stored_dims(layout, heads_);
  if (layout == HeadLayout::Split)
    return shape == stored ? std::optional(HeadView{}) : std::nullopt;
  const bool fits = has_columns(layout) && shape.size() >= stored.size() &&
                    std::equal(stored.begin(), stored.begin() + 2, shape.begin()) &&
                    to_extents({shape.begin() + 2, shape.end()});
  return fits ? columns_view(layout) : std::nullopt;
}

}  // namespace ingot

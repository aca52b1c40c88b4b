#include "passes/fuse/attention/sources.h"

#include <cmath>

#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/transpose.h"
#include "passes/fuse/attention/axis_order.h"
#include "passes/fuse/attention/scores.h"

namespace ingot {
namespace {

constexpr int kLongestTrace = 16;

/// Null unless the producer's first input is a tensor of known rank.
const Node* ranked_producer(const Value* value) {
  const Node* node = value->producer();
  const Value* data = node != nullptr ? node->input(0) : nullptr;
  return data != nullptr && data->type.is_tensor() && data->type.shape ? node : nullptr;
}

/// Consecutive indices along one axis of input 0.
struct Part {
  std::int64_t axis;
  std::int64_t start;
  std::int64_t size;
  std::int64_t whole;
};

std::optional<Part> as_part(const Node& node, const Value* output) {
  if (!node.op().has(Trait::SelectsElements)) return std::nullopt;
  const Operands in = node.operands();
  Dim start = 0;
  Dim size = 1;
  std::int64_t axis = 0;
  if (const auto* split = node.op().as<Split>()) {
    axis = normalize_axis(split->axis, in.rank(0));
    for (std::size_t i = 0; node.output(i) != output; ++i) {
      start = start + (*node.output(i)->type.shape)[axis];
    }
    size = (*output->type.shape)[axis];
  } else if (node.op().is<Slice>()) {
    const std::optional<Extents> starts = in.integers(1);
    const std::optional<Extents> axes = in.has(3) ? in.integers(3) : Extents{0};
    if (!starts || !axes || starts->size() != 1 || (in.has(4) && in.scalar(4) != 1)) {
      return std::nullopt;
    }
    axis = normalize_axis(axes->front(), in.rank(0));
    start = starts->front();
    size = (*output->type.shape)[axis];
  } else if (const auto* gather = node.op().as<Gather>();
             gather != nullptr && in.constant(1) != nullptr && in.constant(1)->size() == 1) {
    axis = normalize_axis(gather->axis, in.rank(0));
    start = in.integers(1)->front();
  } else {
    return std::nullopt;
  }
  const std::optional<Extents> numbers = to_extents({start, size, in.dims(0)[axis]});
  if (!numbers) return std::nullopt;
  Part part{axis, (*numbers)[0], (*numbers)[1], (*numbers)[2]};
  if (part.start < 0) part.start += part.whole;
  const bool is_inside = part.size > 0 && part.start >= 0 && part.start <= part.whole - part.size;
  return is_inside ? std::optional(part) : std::nullopt;
}

/// Each of these moves the source to the producer's data, if that keeps its view's meaning.
bool skip_scaling(HeadSource& source, const TraceOptions& options) {
  const Node* node = source.value->producer();
  const auto scaling = node != nullptr && options.takes_scale ? as_scaling(*node) : std::nullopt;
  // Far from one, the order of the products decides what overflows.
  constexpr double kWidestScale = 0x1p20;
  const double scale = scaling ? std::abs(source.scale * scaling->second) : 0;
  if (!(scale >= 1 / kWidestScale && scale <= kWidestScale)) return false;
  source.value = scaling->first;
  source.scale *= scaling->second;
  source.skipped.push_back(node);
  return true;
}

bool skip_column_slice(HeadSource& source) {
  const Node* node = ranked_producer(source.value);
  if (node == nullptr || !has_columns(source.view.layout)) return false;
  const std::optional<Part> part = as_part(*node, source.value);
  if (!part || part->axis != 2 || source.value->type.shape->size() != 3 ||
      node->input(0)->type.shape->size() != 3) {
    return false;
  }
  source.value = node->input(0);
  source.view.offset += part->start;
  source.skipped.push_back(node);
  return true;
}

/// This one leaves the view behind, and keeps the order up to date.
bool skip_rearrangement(HeadSource& source, AxisOrder& order) {
  const Node* node = ranked_producer(source.value);
  if (node == nullptr) return false;
  const Dims& shape = *source.value->type.shape;
  if (const auto* transpose = node->op().as<Transpose>()) {
    if (!order.transpose(shape, inverse(transpose->permutation(std::ssize(shape))))) return false;
  } else if (const std::optional<Part> part = as_part(*node, source.value)) {
    Dims narrowed = *node->input(0)->type.shape;
    narrowed[part->axis] = part->size;
    if (part->start % part->size != 0 || part->whole % part->size != 0 ||
        !order.widen(narrowed, part->axis, part->start / part->size, part->whole / part->size)) {
      return false;
    }
  } else if (!node->op().has(Trait::Reshapes)) {
    return false;
  }
  source.value = node->input(0);
  source.skipped.push_back(node);
  return true;
}

}  // namespace

HeadSource trace_heads(HeadSource from, TraceOptions options) {
  const auto is_cache = [&](const HeadSource& source) {
    return options.stops_at_outputs && source.view.layout == HeadLayout::Split &&
           source.value->is_graph_output();
  };
  HeadSource best = from;
  if (!has_columns(from.view.layout)) {
    AxisOrder order(from.view.layout, from.view.dims(*from.value->type.shape));
    bool is_in_place = true;
    for (int length = 0; length < kLongestTrace && !is_cache(best); ++length) {
      if (!skip_scaling(from, options)) {
        if (!skip_rearrangement(from, order)) break;
        is_in_place = false;
      }
      if (is_in_place) best = from;
      for (const HeadLayout layout :
           {HeadLayout::Split, HeadLayout::Joined, HeadLayout::SequenceFirst}) {
        if (const std::optional<HeadView> view = order.view(layout, *from.value->type.shape)) {
          best = from;
          best.view = *view;
          break;
        }
      }
    }
  }
  for (int length = 0; length < kLongestTrace && has_columns(best.view.layout); ++length) {
    if (!skip_column_slice(best) && !skip_scaling(best, options)) break;
  }
  return best;
}

HeadSource skip_repetition(HeadSource from) {
  const Node* merge = ranked_producer(from.value);
  if (from.view.layout != HeadLayout::Split || merge == nullptr ||
      !merge->op().has(Trait::Reshapes)) {
    return from;
  }
  const Node* expand = ranked_producer(merge->input(0));
  if (expand == nullptr || !expand->op().is<Expand>()) return from;
  const Node* unsqueeze = ranked_producer(expand->input(0));
  if (unsqueeze == nullptr || !unsqueeze->op().has(Trait::Reshapes)) return from;

  const Dims& shared = *unsqueeze->input(0)->type.shape;
  const Dims& repeated = *expand->output()->type.shape;
  if (shared.size() != 4 || repeated.size() != 5 || !repeated[2].is_number()) return from;
  const auto grouped = [&](const Dim& group) {
    return Dims{shared[0], shared[1], group, shared[2], shared[3]};
  };
  if (expand->input(0)->type.shape != grouped(1) || repeated != grouped(repeated[2]) ||
      from.value->type.shape != Dims{shared[0], shared[1] * repeated[2], shared[2], shared[3]}) {
    return from;
  }
  from.value = unsqueeze->input(0);
  from.skipped.insert(from.skipped.end(), {merge, expand, unsqueeze});
  return from;
}

}  // namespace ingot

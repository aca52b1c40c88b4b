#include "ir/ops/indexing/slice.h"

#include "ir/convert.h"
#include "ir/ops/shape/integer_list.h"

namespace ingot {
namespace {

/// Exporters write this or more for "to the end", and a symbolic size is taken to be below it.
constexpr std::int64_t kOpenBound = INT32_MAX;

/// Any longer step takes one element, and would overflow the arithmetic.
constexpr std::int64_t kLongestStep = std::int64_t{1} << 61;

/// What is taken along one axis. `first` means something only if `count` is not zero.
struct Span {
  Dim first;
  Dim count;
  std::int64_t step = 1;
};

/// The bound as a position in [least, size], with negative ones counted from the end.
Dim position(const Dim& bound, const Dim& size, std::int64_t least) {
  if (bound == size) return size;
  if (bound.is_number() && !size.is_number()) {
    if (bound.number() >= kOpenBound) return size;
    if (bound.number() <= -kOpenBound) return least;
  }
  if (bound.is_non_negative()) return minimum(bound, size);
  const bool is_negative = bound.is_number() || (Dim(-1) - bound).is_non_negative();
  return is_negative ? maximum(bound + size, least) : Dim();
}

Span forward_span(const Dim& start, const Dim& end, std::int64_t step, const Dim& size) {
  const Dim first = position(start, size, 0);
  const Dim last = position(end, size, 0);
  Dim distance = maximum(last - first, 0);
  if (first == 0) {
    distance = last;
  } else if (last == size && start.is_number() && start.number() < 0) {
    distance = minimum(size, -std::max(start.number(), -INT64_MAX));
  }
  return {first, ceil_divide(distance, step), step};
}

Span backward_span(const Dim& start, const Dim& end, std::int64_t step, const Dim& size) {
  const Dim first = start == -1 ? size - 1 : minimum(position(start, size, 0), size - 1);
  return {first, ceil_divide(maximum(first - position(end, size, -1), 0), -step), step};
}

Span span_of(const Dim& start, const Dim& end, const Dim& step, const Dim& size) {
  require(step != 0, "a step cannot be zero");
  if (!step.is_number()) return {};
  const std::int64_t bounded = std::clamp(step.number(), -kLongestStep, kLongestStep);
  return bounded > 0 ? forward_span(start, end, bounded, size)
                     : backward_span(start, end, bounded, size);
}

/// One span for each axis of the data.
std::vector<Span> spans_of(const Dims& shape, const Dims& starts, const Dims& ends,
                           const Extents& axes, const Dims& steps) {
  require(
      starts.size() == ends.size() && starts.size() == axes.size() && starts.size() == steps.size(),
      "the starts {}, ends {}, axes {} and steps {} must have one length", starts, ends, axes,
      steps);
  std::vector<Span> spans;
  spans.reserve(shape.size());
  for (const Dim& size : shape) spans.push_back({0, size});
  for (std::size_t i = 0; i < axes.size(); ++i) {
    spans[axes[i]] = span_of(starts[i], ends[i], steps[i], shape[axes[i]]);
  }
  return spans;
}

std::vector<Span> spans_of(const Operands& in) {
  const std::optional<Dims> starts = integer_list(in, 1);
  const std::optional<Dims> ends = integer_list(in, 2);
  if (!starts || !ends) return std::vector<Span>(in.rank(0));
  const std::optional<Extents> axes = listed_axes(in, 3, std::ssize(*starts));
  const std::optional<Dims> steps = in.has(4) ? integer_list(in, 4) : Dims(starts->size(), 1);
  if (!axes || !steps) return std::vector<Span>(in.rank(0));
  return spans_of(in.dims(0), *starts, *ends, *axes, *steps);
}

/// The spans must be numbers.
StridedView view_of(const Extents& shape, const std::vector<Span>& spans) {
  StridedView view{{}, strides_of(shape)};
  for (const Span& span : spans) {
    std::int64_t& stride = view.strides[view.extents.size()];
    if (span.count != 0) view.offset += span.first.number() * stride;
    if (span.count.number() > 1) stride *= span.step;
    view.extents.push_back(span.count.number());
  }
  return view;
}

}  // namespace

std::optional<StridedView> sliced_view(const Operands& in) {
  const std::optional<Extents> shape = in.type(0).extents();
  if (!shape) return std::nullopt;
  const std::vector<Span> spans = spans_of(in);
  const auto is_exact = [](const Span& span) {
    return span.first.is_number() && span.count.is_number();
  };
  if (!std::ranges::all_of(spans, is_exact)) return std::nullopt;
  return view_of(*shape, spans);
}

Types Slice::infer(const Operands& in) const {
  Dims shape;
  for (const Span& span : spans_of(in)) shape.push_back(span.count);
  Type type{in.element(0), shape};
  const std::optional<Dims> source = in.tracked(0);
  if (const std::optional<StridedView> view = source ? sliced_view(in) : std::nullopt) {
    Dims& contents = type.contents.emplace();
    for_each_index(view->extents, [&](const Extents& index) {
      contents.push_back((*source)[view->offset + offset_of(index, view->strides)]);
    });
  }
  return {type};
}

void Slice::evaluate(Inputs in, Outputs out) const {
  const auto list = [&](std::size_t i) { return to_dims(to_vector<std::int64_t>(in[i])); };
  const std::int64_t count = in[1].size();
  const std::vector<Span> spans =
      spans_of(to_dims(in[0].shape()), list(1), list(2), listed_axes(in, 3, count),
               in.has(4) ? list(4) : Dims(count, 1));
  view_of(in[0].shape(), spans).copy(in[0], out[0]);
}

}  // namespace ingot

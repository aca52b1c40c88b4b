#include "ir/ops/reduction/reduce.h"

#include <cmath>
#include <numeric>

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"
#include "ir/ops/elementwise/shape_rule.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

Extents resolve_axes(const Extents& listed, std::int64_t rank, bool noop_with_empty_axes) {
  if (listed.empty() && !noop_with_empty_axes) return identity_permutation(rank);
  // An axis that is listed twice is folded once, as in other runtimes.
  Extents axes;
  for (const std::int64_t axis : listed) axes.push_back(normalize_axis(axis, rank));
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

/// What the maximum of no elements is, or with `highest` their minimum.
template <class T>
T extreme_of(ElementType type, bool highest) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return highest ? Limits::infinity() : -Limits::infinity();
  } else {
    const int unused_bits = type == ElementType::Bool ? 63 : 64 - bit_width(type);
    return (highest ? Limits::max() : Limits::min()) >> unused_bits;
  }
}

template <class T, class Term>
T sum_of(std::span<const T> row, const Term& term) {
  return std::accumulate(row.begin(), row.end(), T{0},
                         [&](T sum, T x) { return arithmetic::kAdd(sum, term(x)); });
}

template <class T>
T fold_exactly(ReduceKind kind, ElementType type, std::span<const T> row) {
  const auto fold = [&](T first, const auto& combine) {
    return std::accumulate(row.begin(), row.end(), first, combine);
  };
  switch (kind) {
    case ReduceKind::Mean:
      return arithmetic::kDivide(fold(0, arithmetic::kAdd), static_cast<T>(row.size()));
    case ReduceKind::Prod:
      return fold(1, arithmetic::kMultiply);
    case ReduceKind::Min:
      return fold(extreme_of<T>(type, true), arithmetic::kMinimum);
    case ReduceKind::Max:
      return fold(extreme_of<T>(type, false), arithmetic::kMaximum);
    case ReduceKind::L1:
      return sum_of(row, arithmetic::kAbsolute);
    case ReduceKind::SumSquare:
      return sum_of(row, [](T x) { return arithmetic::kMultiply(x, x); });
    default:
      return fold(0, arithmetic::kAdd);
  }
}

bool needs_reals(ReduceKind kind) {
  return kind == ReduceKind::L2 || kind == ReduceKind::LogSum || kind == ReduceKind::LogSumExp;
}

double fold_reals(ReduceKind kind, std::span<const double> row) {
  const auto fold = [&](ReduceKind inner) { return fold_exactly(inner, ElementType::F64, row); };
  if (kind == ReduceKind::L2) return std::sqrt(fold(ReduceKind::SumSquare));
  if (kind == ReduceKind::LogSum) return std::log(fold(ReduceKind::Sum));
  const double largest = fold(ReduceKind::Max);
  if (!std::isfinite(largest)) return largest;
  return largest + std::log(sum_of(row, [&](double x) { return std::exp(x - largest); }));
}

Dim fold_contents(ReduceKind kind, const Dims& x) {
  const auto fold = [&](Dim (*combine)(const Dim&, const Dim&)) {
    return std::accumulate(x.begin() + 1, x.end(), x.front(), combine);
  };
  switch (kind) {
    case ReduceKind::Sum:
      return fold([](const Dim& a, const Dim& b) { return a + b; });
    case ReduceKind::Prod:
      return product(x);
    case ReduceKind::Min:
      return fold([](const Dim& a, const Dim& b) { return minimum(a, b); });
    case ReduceKind::Max:
      return fold([](const Dim& a, const Dim& b) { return maximum(a, b); });
    default:
      return {};
  }
}

/// The elements of each output lie together in `rows`.
template <class T, class Fold>
void fold_rows(const Tensor& rows, Tensor& out, const Fold& fold) {
  const Tensor wide = convert(rows, element_type_of<T>());
  const std::int64_t length = rows.size() / out.size();
  fill_as<T>(out, [&](T* y) {
    for (std::int64_t i = 0; i < out.size(); ++i) {
      y[i] = fold(wide.bits<T>().subspan(i * length, length));
    }
  });
}

}  // namespace

std::optional<Extents> reduced_axes(const Operands& in, bool noop_with_empty_axes) {
  const std::optional<Extents> listed = in.has(1) ? in.integers(1) : Extents();
  if (!listed || !in.ranked(0)) return std::nullopt;
  return resolve_axes(*listed, in.rank(0), noop_with_empty_axes);
}

Types infer_reduction(const Operands& in, bool keepdims, bool noop_with_empty_axes) {
  in.require_element(1, kIntegers);
  Type type{in.element(0)};
  if (const std::optional<Extents> axes = reduced_axes(in, noop_with_empty_axes)) {
    Dims& dims = type.shape.emplace();
    for (std::int64_t axis = 0; axis < in.rank(0); ++axis) {
      const bool folded = std::ranges::binary_search(*axes, axis);
      if (keepdims || !folded) dims.push_back(folded ? 1 : in.dims(0)[axis]);
    }
  } else if (keepdims && in.ranked(0)) {
    Dims& dims = type.shape.emplace();
    for (const Dim& dim : in.dims(0)) dims.push_back(dim == 1 ? dim : Dim());
  } else if (!keepdims && !in.has(1) && !noop_with_empty_axes) {
    type.shape.emplace();
  }
  return {type};
}

std::optional<Dims> reduced_contents(ReduceKind kind, const Operands& in,
                                     bool noop_with_empty_axes) {
  const std::optional<Dims> elements = in.tracked(0);
  if (!elements || elements->empty() || reduced_axes(in, noop_with_empty_axes) != Extents{0}) {
    return std::nullopt;
  }
  return Dims{apply_rule([kind](const Dims& x) { return fold_contents(kind, x); }, *elements)};
}

void evaluate_reduction(ReduceKind kind, Inputs in, Outputs out, bool noop_with_empty_axes) {
  if (out[0].size() == 0) return;
  const Tensor& x = in[0];
  const Extents axes = resolve_axes(in.has(1) ? to_vector<std::int64_t>(in[1]) : Extents(),
                                    x.rank(), noop_with_empty_axes);
  Permutation order = identity_permutation(x.rank());
  std::erase_if(order, [&](std::int64_t axis) { return std::ranges::binary_search(axes, axis); });
  order.insert(order.end(), axes.begin(), axes.end());
  const Tensor rows = transposed(x, order);
  if (needs_reals(kind)) {
    fold_rows<double>(rows, out[0], [&](auto row) { return fold_reals(kind, row); });
    return;
  }
  dispatch_wide(x.type(), [&]<class T>() {
    fold_rows<T>(rows, out[0], [&](auto row) { return fold_exactly(kind, x.type(), row); });
  });
}

}  // namespace ingot

#include "ir/ops/normalization/layer_normalization.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/normalization/moments.h"
#include "ir/ops/one_way_broadcast.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// Replaces each value by `combine(value, the operand's element at its position)`.
template <class Combine>
void apply(std::vector<double>& values, const Extents& shape, const Tensor& operand,
           const Combine& combine) {
  const Tensor expanded = broadcasted(convert(operand, ElementType::F64), shape);
  std::ranges::transform(values, expanded.values<double>(), values.begin(), combine);
}

}  // namespace

template <bool Centers>
Types TrailingNormalization<Centers>::infer(const Operands& in) const {
  require(kFloats.contains(stash_type), "stash_type must be a float type, but is {}", stash_type);
  in.require_element(1, kFloats);
  if (Centers) in.require_same_element();
  Type statistics{stash_type, in.type(0).shape};
  if (in.ranked(0)) {
    std::fill(statistics.shape->begin() + normalize_axis(axis, in.rank(0)), statistics.shape->end(),
              1);
    if (in.ranked(1)) require_broadcasts_to(in.dims(1), in.dims(0), "the scale");
    if (in.has(2) && in.ranked(2)) require_broadcasts_to(in.dims(2), in.dims(0), "the bias");
  }
  return {{in.element(1), in.type(0).shape}, statistics, statistics};
}

template <bool Centers>
void TrailingNormalization<Centers>::evaluate(Inputs in, Outputs out) const {
  if (in[0].size() == 0 && !out.has(1)) return;
  const Extents& shape = in[0].shape();
  const std::int64_t first = normalize_axis(axis, in[0].rank());
  const std::int64_t rows = element_count(shape, 0, first);
  const std::int64_t width = element_count(shape, first, in[0].rank());
  std::vector<double> values = to_vector<double>(in[0]);
  std::vector<double> means(rows);
  std::vector<double> factors(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::span<double> line = std::span(values).subspan(row * width, width);
    const Moments moments = Centers ? Moments::of(line) : Moments::around(0, line);
    means[row] = moments.mean;
    factors[row] = 1 / std::sqrt(moments.variance + epsilon);
    for (double& value : line) value = (value - means[row]) * factors[row];
  }
  apply(values, shape, in[1], std::multiplies());
  if (in.has(2)) apply(values, shape, in[2], std::plus());
  convert_into(Tensor::vector(values), out[0]);
  if (out.has(1)) convert_into(Tensor::vector(means), out[1]);
  if (out.has(2)) convert_into(Tensor::vector(factors), out[2]);
}

template struct TrailingNormalization<true>;
template struct TrailingNormalization<false>;

}  // namespace ingot

#include "ir/ops/normalization/axis_normalization.h"

#include <cmath>

#include "base/stop.h"
#include "ir/convert.h"
#include "ir/ops/normalization/moments.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// Lets `rewrite` change each set of elements whose indices differ only along the axes.
void rewrite_lines(const Tensor& x, const std::vector<std::int64_t>& axes, Tensor& y,
                   const std::function<void(std::span<double>)>& rewrite) {
  if (x.size() == 0) return;
  const std::vector<std::int64_t> trailing = normalize_axes(axes, x.rank());
  Permutation order = identity_permutation(x.rank());
  std::erase_if(order, [&](std::int64_t axis) { return std::ranges::count(trailing, axis) > 0; });
  order.insert(order.end(), trailing.begin(), trailing.end());

  Tensor lines = Tensor::uninitialized(ElementType::F64, permute(x.shape(), order));
  convert_into(transposed(x, order), lines);
  const std::int64_t width = element_count(permute(x.shape(), trailing));
  for (std::int64_t start = 0; start < lines.size(); start += width) {
    rewrite(lines.mutable_values<double>().subspan(start, width));
  }
  convert_into(transposed(lines, inverse(order)), y);
}

}  // namespace

Types LpNormalization::infer(const Operands& in) const {
  require(p == 1 || p == 2, "p must be 1 or 2, but is {}", p);
  normalize_axis(axis, in.rank(0));
  return {in.like(0)};
}

void LpNormalization::evaluate(Inputs in, Outputs out) const {
  rewrite_lines(in[0], {axis}, out[0], [&](std::span<double> line) {
    double sum = 0;
    for (const double value : line) sum += p == 1 ? std::abs(value) : value * value;
    const double norm = p == 1 ? sum : std::sqrt(sum);
    for (double& value : line) value = norm == 0 ? 0 : value / norm;
  });
}

Types MeanVarianceNormalization::infer(const Operands& in) const {
  normalize_axes(axes, in.rank(0));
  return {in.like(0)};
}

void MeanVarianceNormalization::evaluate(Inputs in, Outputs out) const {
  // The value in ONNX's function body for this operator.
  constexpr double kEpsilon = 1e-9;
  rewrite_lines(in[0], axes.empty() ? identity_permutation(in[0].rank()) : axes, out[0],
                [](std::span<double> line) {
                  const Moments moments = Moments::of(line);
                  const double deviation = std::sqrt(moments.variance) + kEpsilon;
                  for (double& value : line) value = (value - moments.mean) / deviation;
                });
}

Types LRN::infer(const Operands& in) const {
  require(size > 0, "size must be positive, but is {}", size);
  require(in.rank(0) >= 2, "input 0 needs a batch and a channel axis, but is {}", in.type(0));
  return {in.like(0)};
}

void LRN::evaluate(Inputs in, Outputs out) const {
  std::vector<double> squares;
  rewrite_lines(in[0], {1}, out[0], [&](std::span<double> line) {
    squares.resize(line.size());
    std::ranges::transform(line, line, squares.begin(), std::multiplies());
    for (std::int64_t channel = 0; channel < std::ssize(line); ++channel) {
      StopScope::check();
      const auto [first, last] = window(channel, std::ssize(line));
      const double sum = std::accumulate(squares.begin() + first, squares.begin() + last, 0.0);
      line[channel] /= std::pow(bias + (alpha * sum / static_cast<double>(size)), beta);
    }
  });
}

}  // namespace ingot

#include "ir/ops/linear/det.h"

#include <cmath>

#include "base/stop.h"
#include "ir/convert.h"

namespace ingot {
namespace {

/// Gaussian elimination with partial pivoting, which overwrites the matrix.
double determinant(std::span<double> matrix, std::int64_t order) {
  if (std::ranges::any_of(matrix, [](double value) { return std::isnan(value); })) return NAN;
  const auto row = [&](std::int64_t i) { return matrix.subspan(i * order, order); };
  double result = 1;
  for (std::int64_t column = 0; column < order; ++column) {
    StopScope::check();
    std::int64_t pivot = column;
    for (std::int64_t i = column + 1; i < order; ++i) {
      if (std::abs(row(i)[column]) > std::abs(row(pivot)[column])) pivot = i;
    }
    if (row(pivot)[column] == 0) return 0;
    if (pivot != column) {
      std::ranges::swap_ranges(row(pivot), row(column));
      result = -result;
    }
    result *= row(column)[column];
    for (std::int64_t i = column + 1; i < order; ++i) {
      const double factor = row(i)[column] / row(column)[column];
      for (std::int64_t j = column + 1; j < order; ++j) row(i)[j] -= factor * row(column)[j];
    }
  }
  return result;
}

}  // namespace

Types Det::infer(const Operands& in) const {
  const Dims& dims = in.dims(0);
  require(dims.size() >= 2 && !differ(dims.back(), dims[dims.size() - 2]),
          "input 0 must hold square matrices, but is {}", in.type(0));
  return {{in.element(0), Dims(dims.begin(), dims.end() - 2)}};
}

void Det::evaluate(Inputs in, Outputs out) const {
  const std::int64_t order = in[0].shape().back();
  std::vector<double> matrices = to_vector<double>(in[0]);
  std::vector<double> results(out[0].size());
  for (std::int64_t i = 0; i < std::ssize(results); ++i) {
    results[i] = determinant(std::span(matrices).subspan(i * order * order, order * order), order);
  }
  convert_into(Tensor::vector(results), out[0]);
}

}  // namespace ingot

#include "compare/kinds/embeddings.h"

#include <cmath>
#include <numeric>

#include "ir/convert.h"

namespace ingot {
namespace {

/// Comparing them takes the square of their number.
constexpr std::size_t kMostSamples = 256;
constexpr std::size_t kLeastSamples = 16;
constexpr std::ptrdiff_t kNeighbours = 5;

double dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               std::multiplies<double>());
}

/// Two rows of zeros are alike.
double cosine(std::span<const float> a, std::span<const float> b) {
  const double norms = std::sqrt(dot(a, a) * dot(b, b));
  return norms > 0 ? dot(a, b) / norms : static_cast<double>(std::ranges::equal(a, b));
}

std::vector<float> direction_of(std::span<const float> rows, std::size_t width) {
  std::vector<float> sum(width);
  for (std::size_t i = 0; i < rows.size(); ++i) sum[i % width] += rows[i];
  const double length = std::sqrt(dot(sum, sum));
  for (float& value : sum) value = length > 0 && std::isfinite(length) ? value / length : 0;
  return sum;
}

std::vector<double> similarities(const std::vector<std::vector<float>>& all, std::size_t sample) {
  std::vector<double> result;
  for (const std::vector<float>& other : all) result.push_back(dot(all[sample], other));
  result[sample] = -HUGE_VAL;
  return result;
}

}  // namespace

void EmbeddingMeter::add(const Tensor& reference, const Tensor& candidate) {
  if (reference.rank() == 0 || reference.size() == 0) return;
  const std::vector<float> expected = to_vector<float>(reference);
  const std::vector<float> found = to_vector<float>(candidate);
  const auto width = static_cast<std::size_t>(reference.shape().back());
  for (std::size_t start = 0; start < expected.size(); start += width) {
    const double value =
        cosine(std::span(expected).subspan(start, width), std::span(found).subspan(start, width));
    if (!std::isfinite(value)) continue;
    ++sums_.rows;
    sums_.stray_rows += value < kLeastRowCosine;
    sums_.mean_cosine += value;
    sums_.least_cosine = std::min(sums_.least_cosine, value);
  }
  if (!expected_.empty() && expected_.front().size() != width) return;
  const std::size_t size = reference.rank() > 1 ? expected.size() / reference.shape()[0] : width;
  for (std::size_t start = 0; start < expected.size() && found_.size() < kMostSamples;
       start += size) {
    expected_.push_back(direction_of(std::span(expected).subspan(start, size), width));
    found_.push_back(direction_of(std::span(found).subspan(start, size), width));
  }
}

EmbeddingFigures EmbeddingMeter::result() const {
  EmbeddingFigures figures = sums_;
  figures.mean_cosine = sums_.rows > 0 ? sums_.mean_cosine / static_cast<double>(sums_.rows) : 1;
  figures.samples = std::ssize(expected_);
  if (expected_.size() < kLeastSamples) return figures;
  double kept = 0;
  for (std::size_t sample = 0; sample < expected_.size(); ++sample) {
    const std::vector<double> before = similarities(expected_, sample);
    const std::vector<double> after = similarities(found_, sample);
    const double nearest = after[std::ranges::max_element(before) - before.begin()];
    kept += std::ranges::count_if(after, [&](double it) { return it > nearest; }) < kNeighbours;
  }
  figures.kept_neighbours = kept / static_cast<double>(expected_.size());
  return figures;
}

}  // namespace ingot

#include "compare/kinds/ranking.h"

#include <cmath>
#include <map>
#include <numeric>

#include "ir/convert.h"

namespace ingot {
namespace {

using List = std::vector<double>;

std::vector<List> lists_of(const Tensor& tensor, std::int64_t axis) {
  if (tensor.rank() == 0 || tensor.size() == 0) return {};
  const AxisSplit split(tensor.shape(), normalize_axis(axis, tensor.rank()));
  std::vector<List> lists(split.outer * split.inner);
  for (std::int64_t i = 0; const double value : to_vector<double>(tensor)) {
    lists[(i / (split.size * split.inner) * split.inner) + (i % split.inner)].push_back(value);
    ++i;
  }
  return lists;
}

/// For each place, the first one with which it is tied.
std::vector<std::size_t> tied_places(std::size_t count, std::span<const double> scores,
                                     double tie) {
  constexpr double kRounding = 1e-6;
  std::vector<std::size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  if (scores.size() != count) return places;
  const double spread = std::abs(scores.front() - scores.back());
  for (std::size_t place = 1; place < count; ++place) {
    const double width =
        (std::isfinite(spread) ? tie * spread : 0) + (kRounding * std::abs(scores[place]));
    std::size_t first = places[place - 1];
    while (first < place && scores[first] != scores[place] &&
           !(std::abs(scores[first] - scores[place]) < width)) {
      ++first;
    }
    places[place] = first;
  }
  return places;
}

List highest(const List& scores, std::size_t count) {
  List ids(scores.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::stable_sort(ids, std::greater(), [&](double id) {
    const double score = scores[static_cast<std::size_t>(id)];
    return std::isnan(score) ? -HUGE_VAL : score;
  });
  ids.resize(std::min(count, ids.size()));
  return ids;
}

}  // namespace

void RankingMeter::add_ids(const Tensor& reference, const Tensor& candidate, const Tensor* scores) {
  const std::vector<List> expected = lists_of(reference, axis_);
  const std::vector<List> found = lists_of(candidate, axis_);
  const bool has_scores = scores != nullptr && scores->shape() == reference.shape();
  const std::vector<List> values =
      has_scores ? lists_of(*scores, axis_) : std::vector<List>(expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) add_list(expected[i], found[i], values[i]);
}

void RankingMeter::add_scores(const Tensor& reference, const Tensor& candidate) {
  constexpr std::size_t kDepth = 10;
  const std::vector<List> expected = lists_of(reference, axis_);
  const std::vector<List> found = lists_of(candidate, axis_);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const List ids = highest(expected[i], kDepth);
    List scores;
    for (const double id : ids) scores.push_back(expected[i][static_cast<std::size_t>(id)]);
    add_list(ids, highest(found[i], kDepth), scores);
  }
}

void RankingMeter::add_list(std::span<const double> expected, std::span<const double> found,
                            std::span<const double> scores) {
  const std::size_t count = expected.size();
  const std::vector<std::size_t> tied = tied_places(count, scores, tie_);
  std::multimap<double, std::size_t> places;
  for (std::size_t place = 0; place < count; ++place) places.emplace(expected[place], tied[place]);
  // An item that the reference lacks may be tied with its last ones, if those are with each other.
  const std::size_t beyond = tied.back() + 1 < count ? tied.back() : count;
  // What an item is worth that both lists hold from this place on.
  List worth(count + 1);
  for (std::size_t place = count; place-- > 0;)
    worth[place] = worth[place + 1] + (1 / static_cast<double>(place + 1));
  double lost = 0;
  for (std::size_t place = 0; place < count; ++place) {
    const auto match = places.extract(found[place]);
    lost += worth[place] - worth[std::max(place, match ? match.mapped() : beyond)];
  }
  const double overlap = 1 - (lost / static_cast<double>(count));
  ++sums_.lists;
  sums_.overlap += overlap;
  sums_.least_overlap = std::min(sums_.least_overlap, overlap);
}

RankingFigures RankingMeter::result() const {
  RankingFigures figures = sums_;
  figures.overlap = sums_.lists > 0 ? sums_.overlap / static_cast<double>(sums_.lists) : 1;
  return figures;
}

}  // namespace ingot

// Compares ranked lists by their average overlap (Webber et al., 2010): the share of the first k
// items that both have, as a mean over all k. So order counts, and most at the top.
#pragma once

#include <optional>

#include "ir/tensor.h"

namespace ingot {

struct RankingFigures {
  std::int64_t lists = 0;
  double overlap = 1;
  double least_overlap = 1;
};

class RankingMeter {
 public:
  /// Items whose scores differ by less than `tie` times the list's spread may change places.
  RankingMeter(std::int64_t axis, double tie) : axis_(axis), tie_(tie) {}

  /// Ids of one shape, with the reference's scores if they are known.
  void add_ids(const Tensor& reference, const Tensor& candidate, const Tensor* scores);
  /// Compares the ten items with the highest scores.
  void add_scores(const Tensor& reference, const Tensor& candidate);
  RankingFigures result() const;

 private:
  void add_list(std::span<const double> expected, std::span<const double> found,
                std::span<const double> scores);

  std::int64_t axis_;
  double tie_;
  RankingFigures sums_{.overlap = 0};
};

}  // namespace ingot

#include "runtime/product/split.h"

#include <cmath>

namespace ingot::gemm {

Split::Split(const Workload& work, int threads) : rows_(work.rows), panels_(work.panels) {
  if (threads == 1) return;
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  const std::int64_t most = shares_for(real(rows_) * real(panels_) * real(work.cost), threads);
  double least = INFINITY;
  for (std::int64_t across = 1; across <= std::min(most, panels_); ++across) {
    const std::int64_t down = std::min(most / across, rows_);
    const double rows = std::ceil(real(rows_) / real(down));
    const double panels = std::ceil(real(panels_) / real(across));
    const double products = std::max(rows, real(work.least_rows)) * panels * real(work.cost);
    // Among those that wait for weights, fewer rows are still a little faster.
    const double time = products + (panels * real(work.panel_cost)) + (rows * real(work.row_cost)) +
                        (rows * panels);
    // Rounding alone must not tear the rows from the cache that holds them.
    constexpr double kLeastGain = 1.02;
    if (time * kLeastGain >= least) continue;
    least = time;
    row_parts_ = down;
    panel_parts_ = across;
  }
}

}  // namespace ingot::gemm

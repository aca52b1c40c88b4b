// How threads share a product: along its rows, its panels of weights, or both.
#pragma once

#include "runtime/cpu/sizes.h"
#include "runtime/cpu/threads.h"

namespace ingot::gemm {

/// A row here is whatever a kernel does not divide, such as a line of an image.
struct Workload {
  std::int64_t rows;
  std::int64_t panels;
  /// Roughly the vector instructions for one row and one panel.
  std::int64_t cost;
  /// With fewer rows a thread waits for its weights, and is no faster.
  std::int64_t least_rows = 1;
  /// In the unit of `cost`: what each thread that reads a panel, or a row, spends on that.
  std::int64_t panel_cost = 0;
  std::int64_t row_cost = 0;
};

struct Share {
  IndexRange rows;
  IndexRange panels;
};

class Split {
 public:
  /// The grid whose largest share takes the least time. Of equally good ones it cuts the rows most.
  explicit Split(const Workload& work, int threads = thread_count());

  std::int64_t count() const { return row_parts_ * panel_parts_; }
  Share operator[](std::int64_t index) const {
    return {IndexRange::part(rows_, row_parts_, index / panel_parts_),
            IndexRange::part(panels_, panel_parts_, index % panel_parts_)};
  }

  /// Calls `work(share)` for each, on the threads.
  template <class Work>
  void run(const Work& work) const {
    for_each_share(count(), [&](std::int64_t index) { work((*this)[index]); });
  }

 private:
  std::int64_t rows_;
  std::int64_t panels_;
  std::int64_t row_parts_ = 1;
  std::int64_t panel_parts_ = 1;
};

}  // namespace ingot::gemm

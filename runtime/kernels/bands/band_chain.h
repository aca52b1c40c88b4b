// Runs kernels of which each reads the one before it, a few rows at a time. What lies between them
// lives in small rings that stay in the cache, and never reaches main memory.
#pragma once

#include "runtime/kernels/bands/band_kernel.h"

namespace ingot {

/// Like a kernel, it is made and run under one team size. Its results equal, bit for bit, those of
/// its kernels one after the other.
class BandChain {
 public:
  /// The kernels must outlive it.
  explicit BandChain(const std::vector<BandKernel*>& kernels);

  /// Whether each value between the kernels is too large for the cache, while the rings and the
  /// weights fit it, and the threads repeat little of each other's work.
  bool pays() const;

  std::size_t scratch_bytes() const;

  /// `inputs` has those of each kernel. The output shares memory with none of them.
  void run(std::span<const Inputs> inputs, Tensor& output, std::byte* scratch) const;

 private:
  struct Link {
    BandKernel* kernel;
    std::int64_t step = 0;  ///< The most rows that it computes at once.
    /// The ring that holds its output. The last link has none.
    std::int64_t ring_rows = 0;
    std::size_t ring_offset = 0;

    const ImageWindow& window() const { return kernel->layer().window; }
    std::int64_t row_bytes() const {
      return window().horizontal.output * kernel->layer().output_pixel_bytes();
    }
  };
  class Walk;

  /// Sizes the steps and the rings for so many rows of the last kernel.
  void set_step(std::int64_t rows);

  /// The cost of so many rows of the last kernel, with all that they depend on.
  std::int64_t cost_of(std::int64_t rows) const;

  std::size_t own_bytes() const { return ring_bytes_ + kernel_bytes_; }

  std::vector<Link> links_;
  std::size_t ring_bytes_ = 0;
  std::size_t kernel_bytes_ = 0;
};

}  // namespace ingot

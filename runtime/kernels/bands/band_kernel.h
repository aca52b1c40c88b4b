// A kernel on channels-last images that can compute any band of its output's rows by itself. Such
// kernels can be chained, so that what one writes is still in the cache when the next reads it.
#pragma once

#include "runtime/kernels/bands/image_kernel.h"

namespace ingot {

/// The rows of one image, or a ring that holds the latest few of them.
struct ImageRows {
  const std::byte* row(std::int64_t y) const { return data + ((y < held ? y : y % held) * pitch); }

  const std::byte* data;
  std::int64_t pitch;  ///< In bytes.
  std::int64_t held;
};

/// The output rows [first, first + count) of one image.
struct Band {
  ImageRows source;
  std::int64_t first;
  std::int64_t count;
  /// Of the band's first pixel. The others follow it, row by row.
  gemm::Place place;
};

class BandKernel : public ImageKernel {
 public:
  using ImageKernel::ImageKernel;

  /// Roughly the vector instructions for one row, which decide whether threads pay.
  virtual std::int64_t row_cost() const = 0;

  /// What every band reads besides its rows.
  virtual std::int64_t weight_bytes() const { return 0; }

  /// The memory that `compute` gets. It is a multiple of kTensorAlignment.
  virtual std::size_t band_scratch_bytes() const { return 0; }

  /// Works on the calling thread. Several threads may call it at once.
  virtual void compute(const Band& band, std::byte* scratch) const = 0;

  /// The rows of one image in the whole input.
  ImageRows image_in(const Tensor& input, std::int64_t image) const;

  std::size_t scratch_bytes() const override;

  /// Gives each thread an equal share of the rows.
  void run(Inputs in, Outputs out, std::byte* scratch) override;
};

/// Calls `work(image, first, count)` for each image that the rows [begin, end) of a batch touch.
template <class Work>
void for_each_image(std::int64_t begin, std::int64_t end, std::int64_t height, const Work& work) {
  while (begin < end) {
    const std::int64_t first = begin % height;
    const std::int64_t count = std::min(height - first, end - begin);
    work(begin / height, first, count);
    begin += count;
  }
}

}  // namespace ingot

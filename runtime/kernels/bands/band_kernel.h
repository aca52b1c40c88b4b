// A kernel on channels-last images that can compute any band of its output's rows by itself. Such
// kernels can be chained, so that what one writes is still in the cache when the next reads it.
#pragma once

#include "runtime/kernels/bands/image_window.h"
#include "runtime/kernels/gemm/finish.h"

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

/// Its image is input 0.
class BandKernel : public Kernel {
 public:
  /// The sizes of a layer, and what it does to its sums.
  struct Layer {
    ImageWindow window;
    std::int64_t input_element_bytes;
    std::int64_t maps;
    gemm::Finish finish;

    std::int64_t input_pixel_bytes() const { return window.channels * input_element_bytes; }
    std::int64_t input_row_bytes() const { return window.horizontal.input * input_pixel_bytes(); }
    std::int64_t output_pixel_bytes() const { return maps * finish.element_bytes(); }
  };

  explicit BandKernel(Layer layer)
      : layer_(std::move(layer)), pixel_pitch_(layer_.output_pixel_bytes()) {}

  const Layer& layer() const { return layer_; }

  /// Precedes the bands of each run.
  void bind(Inputs in) { layer_.finish.bind(in); }

  /// The memory that `compute` gets. It is a multiple of kTensorAlignment.
  virtual std::size_t band_scratch_bytes() const { return 0; }

  /// Works on the calling thread. Several threads may call it at once.
  virtual void compute(const Band& band, std::byte* scratch) const = 0;

  /// The rows of one image in the whole input.
  ImageRows image_in(const Tensor& input, std::int64_t image) const;

  /// Where a row starts in the whole output. Rows are counted through all images.
  gemm::Place place_in(Tensor& output, std::int64_t row) const;

  /// The place of the output row so many rows further down.
  gemm::Place below(const gemm::Place& place, std::int64_t rows) const {
    return layer_.finish.moved(place, rows * layer_.window.horizontal.output, 0);
  }

  std::size_t scratch_bytes() const override;
  std::optional<std::size_t> reusable_input() const override;
  bool spread_rows(std::int64_t pitch) override;

  /// Gives each thread an equal share of the rows.
  void run(Inputs in, Outputs out, std::byte* scratch) override;

 protected:
  /// Roughly the vector instructions for one row, which decide whether threads pay.
  virtual std::int64_t row_cost() const = 0;

 private:
  Layer layer_;
  std::int64_t pixel_pitch_;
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

/// Rounds up to a multiple of kTensorAlignment.
inline std::size_t aligned_size(std::int64_t bytes) {
  return ceil_divide(bytes, kTensorAlignment) * kTensorAlignment;
}

}  // namespace ingot

// What the kernels share that slide a window over a channels-last image, which is their input 0.
#pragma once

#include "runtime/kernels/bands/image_window.h"
#include "runtime/kernels/kernel.h"
#include "runtime/product/finish.h"

namespace ingot {

/// The sizes of a layer, and what it does to its sums.
struct ImageLayer {
  /// Declines without a window, if a Finish cannot do the epilogue, or if one of its operands
  /// broadcasts the result to a larger output.
  static std::optional<ImageLayer> of(const std::optional<ImageWindow>& window, std::int64_t maps,
                                      const Epilogue& epilogue, const KernelRequest& request,
                                      std::size_t first_operand);

  std::int64_t input_pixel_bytes() const { return window.channels * input_element_bytes; }
  std::int64_t input_row_bytes() const { return window.horizontal.input * input_pixel_bytes(); }
  std::int64_t output_pixel_bytes() const { return maps * finish.element_bytes(); }

  ImageWindow window;
  std::int64_t input_element_bytes;
  std::int64_t maps;
  gemm::Finish finish;
};

class ImageKernel : public Kernel {
 public:
  explicit ImageKernel(ImageLayer layer)
      : layer_(std::move(layer)), pixel_pitch_(layer_.output_pixel_bytes()) {}

  const ImageLayer& layer() const { return layer_; }

  /// Precedes the work of each run.
  void bind(Inputs in) { layer_.finish.bind(in); }

  /// Where a row starts in the whole output. Rows are counted through all images.
  gemm::Place place_in(Tensor& output, std::int64_t row) const {
    return below({output.mutable_data(), pixel_pitch_}, row);
  }

  /// The place of the output pixel so many rows further down.
  gemm::Place below(const gemm::Place& place, std::int64_t rows) const {
    return layer_.finish.moved(place, rows * layer_.window.horizontal.output, 0);
  }

  std::optional<std::size_t> reusable_input() const override {
    if (pixel_pitch_ != layer_.output_pixel_bytes()) return std::nullopt;
    return layer_.finish.reusable_input();
  }

  bool spread_rows(std::int64_t pitch) override {
    pixel_pitch_ = pitch * layer_.finish.element_bytes();
    return true;
  }

 private:
  ImageLayer layer_;
  std::int64_t pixel_pitch_;
};

}  // namespace ingot

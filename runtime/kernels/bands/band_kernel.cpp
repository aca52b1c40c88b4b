#include "runtime/kernels/bands/band_kernel.h"

#include "runtime/kernels/threads.h"

namespace ingot {

ImageRows BandKernel::image_in(const Tensor& input, std::int64_t image) const {
  const std::int64_t height = layer_.window.vertical.input;
  const std::int64_t pitch = layer_.input_row_bytes();
  return {input.data() + (image * height * pitch), pitch, height};
}

gemm::Place BandKernel::place_in(Tensor& output, std::int64_t row) const {
  return below({output.mutable_data(), pixel_pitch_}, row);
}

std::size_t BandKernel::scratch_bytes() const { return thread_count() * band_scratch_bytes(); }

std::optional<std::size_t> BandKernel::reusable_input() const {
  if (pixel_pitch_ != layer_.output_pixel_bytes()) return std::nullopt;
  return layer_.finish.reusable_input();
}

bool BandKernel::spread_rows(std::int64_t pitch) {
  pixel_pitch_ = pitch * layer_.finish.element_bytes();
  return true;
}

void BandKernel::run(Inputs in, Outputs out, std::byte* scratch) {
  bind(in);
  const std::int64_t height = layer_.window.vertical.output;
  parallel_for(layer_.window.images * height, row_cost(),
               [&](std::int64_t begin, std::int64_t end) {
                 std::byte* const own = scratch + (thread_index() * band_scratch_bytes());
                 for_each_image(begin, end, height,
                                [&](std::int64_t image, std::int64_t first, std::int64_t count) {
                                  compute({image_in(in[0], image), first, count,
                                           place_in(out[0], (image * height) + first)},
                                          own);
                                });
               });
}

}  // namespace ingot

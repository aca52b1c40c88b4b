#include "runtime/kernels/bands/band_kernel.h"

#include "runtime/cpu/threads.h"

namespace ingot {

ImageRows BandKernel::image_in(const Tensor& input, std::int64_t image) const {
  const std::int64_t height = layer().window.vertical.input;
  const std::int64_t pitch = layer().input_row_bytes();
  return {input.data() + (image * height * pitch), pitch, height};
}

std::size_t BandKernel::scratch_bytes() const { return thread_count() * band_scratch_bytes(); }

void BandKernel::run(Inputs in, Outputs out, std::byte* scratch) {
  bind(in);
  const std::int64_t height = layer().window.vertical.output;
  parallel_for(layer().window.images * height, row_cost(),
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

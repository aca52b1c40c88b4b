#include "runtime/kernels/bands/image_kernel.h"

namespace ingot {

std::optional<ImageLayer> ImageLayer::of(const std::optional<ImageWindow>& window,
                                         std::int64_t maps, const Epilogue& epilogue,
                                         const KernelRequest& request, std::size_t first_operand) {
  if (!window || window->output_pixels() * maps != element_count(request.output_shape())) {
    return std::nullopt;
  }
  std::optional<gemm::Finish> finish =
      gemm::Finish::of(epilogue, request.in, first_operand, request.output_shape());
  if (!finish) return std::nullopt;
  const auto element_bytes = static_cast<std::int64_t>(byte_width(request.in.element(0)));
  return ImageLayer{*window, element_bytes, maps, std::move(*finish)};
}

}  // namespace ingot

#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/bands/band_kernel.h"
#include "runtime/kernels/pooling/channels_last_loops.h"
#include "runtime/kernels/pooling/kernels.h"
#include "runtime/product/panels.h"

namespace ingot {
namespace {

constexpr std::int64_t kTallestWindow = 16;

class MaxPoolKernel final : public BandKernel {
 public:
  using BandKernel::BandKernel;

  /// Every window must touch the image.
  static bool takes(const WindowAxis& axis) {
    return axis.dilation == 1 && axis.pad < axis.kernel && axis.start(axis.output - 1) < axis.input;
  }

  std::string name() const override { return "vector:max_pool"; }
  std::size_t band_scratch_bytes() const override {
    return aligned_size(layer().input_row_bytes());
  }

  void compute(const Band& band, std::byte* scratch) const override {
    const WindowAxis& down = layer().window.vertical;
    std::array<const std::byte*, kTallestWindow> rows{};
    for (std::int64_t done = 0; done < band.count; ++done) {
      const std::int64_t top = down.start(band.first + done);
      std::size_t count = 0;
      for (std::int64_t y = std::max<std::int64_t>(top, 0);
           y < std::min(top + down.kernel, down.input); ++y) {
        rows[count++] = band.source.row(y);
      }
      pool_row_by_maximum(layer(), {rows.data(), count}, scratch, below(band.place, done));
    }
  }

  std::int64_t row_cost() const override { return layer().input_row_bytes() / gemm::kWordBytes; }
};

class GlobalAverageKernel final : public ImageKernel {
 public:
  GlobalAverageKernel(const ImageLayer& layer, const std::optional<Quantization>& input)
      : ImageKernel(layer), input_(input), width_(vectors_for(layer.maps) * machine().lanes) {}

  std::string name() const override { return "vector:global_average"; }
  std::size_t scratch_bytes() const override { return thread_count() * width_ * sizeof(float); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    bind(in);
    const std::int64_t image_bytes = layer().window.vertical.input * layer().input_row_bytes();
    parallel_for(
        layer().window.images, image_bytes / machine().lanes,
        [&](std::int64_t begin, std::int64_t end) {
          float* const averages = reinterpret_cast<float*>(scratch) + (thread_index() * width_);
          for (std::int64_t image = begin; image < end; ++image) {
            average_pixels(layer(), input_, in[0].data() + (image * image_bytes), averages);
            layer().finish.apply({averages, width_}, 1, layer().maps, place_in(out[0], image));
          }
        });
  }

 private:
  std::optional<Quantization> input_;
  std::int64_t width_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_channels_last_pooling(const KernelRequest& request) {
  const FusedPool& op = *request.op.as<FusedPool>();
  if (!op.channels_last) return nullptr;
  const Extents data = request.input_shape(0);
  const std::optional<ImageWindow> window =
      ImageWindow::of(data, op.pooling.geometry(as_channels_first(data, true)));
  const std::optional<ImageLayer> layer =
      ImageLayer::of(window, data.back(), op.epilogue, request, FusedPool::kFirstOperand);
  if (!layer) return nullptr;
  if (op.pooling.kind == PoolKind::Average && op.pooling.global) {
    return std::make_unique<GlobalAverageKernel>(*layer, op.input);
  }
  const bool only_selects = op.pooling.kind == PoolKind::Max && op.epilogue.steps.empty() &&
                            op.input == op.epilogue.output;
  if (!only_selects || window->vertical.kernel > kTallestWindow ||
      !MaxPoolKernel::takes(window->vertical) || !MaxPoolKernel::takes(window->horizontal)) {
    return nullptr;
  }
  return std::make_unique<MaxPoolKernel>(*layer);
}

}  // namespace ingot

// A ConvTranspose whose windows tile its output is a matrix product followed by an interleaving.
// Done block by block, the products stay in cache, while oneDNN's deconvolution reorders both of
// its tensors and pads few maps to a whole vector.
#include "runtime/cpu/threads.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/onednn/deconvolution.h"
#include "runtime/onednn/kernels.h"
#include "runtime/onednn/primitive.h"

namespace ingot::onednn {
namespace {

/// A block has about this many weight columns and input positions: 256 KiB of products.
constexpr std::int64_t kBlockSide = 256;

/// Merges `count` lines that lie `stride` apart, element by element.
void interleave(const float* lines, std::int64_t count, std::int64_t stride, std::int64_t length,
                float bias, float* __restrict out) {
  const auto merge = [&](auto ways) {
    for (std::int64_t i = 0; i < length; ++i) {
      for (std::int64_t k = 0; k < ways; ++k) out[(i * ways) + k] = lines[(k * stride) + i] + bias;
    }
  };
  // The compiler vectorizes the usual count, once it knows it.
  if (count == 2) {
    merge(std::integral_constant<std::int64_t, 2>());
  } else {
    merge(count);
  }
}

class TilingKernel final : public Kernel {
 public:
  TilingKernel(const Geometry& geometry, const Extents& data, std::int64_t maps,
               std::optional<EpilogueSweep> sweep)
      : sweep_(std::move(sweep)),
        input_(data, 1),
        maps_(maps),
        taps_(element_count(geometry.kernel)),
        width_(geometry.output.back()),
        window_rows_(row_offsets(geometry.output, geometry.strides, geometry.input)),
        tap_rows_(row_offsets(geometry.kernel, geometry.dilations, geometry.input)),
        block_maps_(std::min(maps, ceil_divide(kBlockSide, taps_))),
        block_rows_(ceil_divide(kBlockSide, width_)) {}

  std::string name() const override { return "onednn:sgemm+interleave"; }
  std::size_t scratch_bytes() const override {
    return thread_count() * block_size() * sizeof(float);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const std::int64_t bands = ceil_divide(std::ssize(window_rows_), block_rows_);
    const std::int64_t stripes = ceil_divide(maps_, block_maps_);
    const auto work = [&](std::int64_t begin, std::int64_t end) {
      float* products = reinterpret_cast<float*>(scratch) + (thread_index() * block_size());
      for (std::int64_t block = begin; block < end; ++block) {
        run_block(in, out[0], block / bands / stripes, block / bands % stripes * block_maps_,
                  block % bands * block_rows_, products);
      }
    };
    parallel_for(input_.outer * stripes * bands, block_size() * input_.size, work);
    if (sweep_) sweep_->run(out[0].data(), std::nullopt, in, out[0].mutable_data());
  }

 private:
  std::int64_t block_size() const { return block_maps_ * taps_ * block_rows_ * width_; }

  void run_block(Inputs in, Tensor& output, std::int64_t image, std::int64_t first_map,
                 std::int64_t first_row, float* products) const {
    const std::int64_t maps = std::min(block_maps_, maps_ - first_map);
    const std::int64_t rows = std::min(block_rows_, std::ssize(window_rows_) - first_row);
    const std::int64_t positions = rows * width_;
    require_sgemm_success(dnnl::dnnl_threadpool_interop_sgemm(
        'T', 'N', maps * taps_, positions, input_.size, 1, &in[1].bits<float>()[first_map * taps_],
        maps_ * taps_,
        &in[0].bits<float>()[(image * input_.size * input_.inner) + (first_row * width_)],
        input_.inner, 0, products, positions, pool()));

    const std::int64_t row_taps = taps_ / std::ssize(tap_rows_);
    for (std::int64_t map = first_map; map < first_map + maps; ++map) {
      const float bias = in.has(2) ? in[2].bits<float>()[map] : 0;
      float* plane = &output.mutable_bits<float>()[((image * maps_) + map) * input_.inner * taps_];
      for (const std::int64_t tap_row : tap_rows_) {
        for (std::int64_t row = 0; row < rows; ++row) {
          interleave(products + (row * width_), row_taps, positions, width_, bias,
                     plane + window_rows_[first_row + row] + tap_row);
        }
        products += row_taps * positions;
      }
    }
  }

  std::optional<EpilogueSweep> sweep_;
  AxisSplit input_;
  std::int64_t maps_;
  std::int64_t taps_;
  std::int64_t width_;
  Extents window_rows_;
  Extents tap_rows_;
  std::int64_t block_maps_;
  std::int64_t block_rows_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_tiling_deconvolution(const KernelRequest& request) {
  const FusedConvTranspose op = as_fused_deconvolution(request.op);
  const std::optional<Geometry> geometry = tiling_geometry(op, request);
  if (!geometry || op.channels_last || op.epilogue.output) return nullptr;
  std::optional<EpilogueSweep> sweep;
  if (!op.epilogue.empty()) sweep.emplace(op.epilogue, request, FusedConvTranspose::kFirstOperand);
  return std::make_unique<TilingKernel>(*geometry, request.input_shape(0),
                                        request.input_shape(1)[1], std::move(sweep));
}

}  // namespace ingot::onednn

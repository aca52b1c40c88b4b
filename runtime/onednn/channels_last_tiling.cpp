// With channels last and windows that tile the output, a row of input pixels times one row of the
// kernel is a row of output pixels. So a ConvTranspose is matrix products and their epilogue.
#include "ir/strided_copy.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/onednn/deconvolution.h"
#include "runtime/onednn/kernels.h"
#include "runtime/onednn/primitive.h"

namespace ingot::onednn {
namespace {

/// Enough input pixels to pay for sgemm's packing of the weights, and few enough to stay in cache.
constexpr std::int64_t kBandPixels = 256;

class ChannelsLastTiling final : public Kernel {
 public:
  ChannelsLastTiling(const Geometry& geometry, const Epilogue& epilogue, const Tensor& weights,
                     const KernelRequest& request)
      : channels_(weights.shape()[0]),
        maps_(weights.shape()[1]),
        width_(geometry.output.back()),
        columns_(geometry.kernel.back() * maps_),
        window_rows_(row_offsets(geometry.output, geometry.strides, geometry.input)),
        tap_rows_(row_offsets(geometry.kernel, geometry.dilations, geometry.input)),
        rows_(request.input_shape(0)[0] * std::ssize(window_rows_)),
        band_rows_(std::min(ceil_divide(kBandPixels, width_), ceil_divide(rows_, thread_count()))),
        plane_(element_count(geometry.input)),
        weights_(request.weights.get(
            weights, formatted("maps last {}", to_dims(weights.shape())),
            [&] { return transposed(weights, to_channels_last(weights.rank())); })),
        bias_({maps_}, {band_rows_ * width_ * geometry.kernel.back(), maps_}),
        sweep_(epilogue, request, FusedConvTranspose::kFirstOperand) {}

  std::string name() const override { return "onednn:sgemm+sweep"; }
  std::size_t scratch_bytes() const override {
    return thread_count() * band_size() * sizeof(float);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const auto work = [&](std::int64_t begin, std::int64_t end) {
      float* products = reinterpret_cast<float*>(scratch) + (thread_index() * band_size());
      for (std::int64_t band = begin; band < end; ++band) {
        for (std::int64_t tap_row = 0; tap_row < std::ssize(tap_rows_); ++tap_row) {
          run_band(in, out[0], band * band_rows_, tap_row, products);
        }
      }
    };
    parallel_for(ceil_divide(rows_, band_rows_), band_size() * channels_, work);
  }

 private:
  std::int64_t band_size() const { return band_rows_ * width_ * columns_; }

  void run_band(Inputs in, Tensor& output, std::int64_t first_row, std::int64_t tap_row,
                float* products) const {
    const std::int64_t rows = std::min(band_rows_, rows_ - first_row);
    const std::int64_t length = width_ * columns_;
    const bool has_bias = in.has(FusedLayer::kBias);
    if (has_bias) {
      const float* bias =
          bias_.read(in[FusedLayer::kBias], std::nullopt, 0, rows * length, products);
      if (bias != products) std::copy_n(bias, rows * length, products);
    }
    require_sgemm_success(dnnl::dnnl_threadpool_interop_sgemm(
        'N', 'N', rows * width_, columns_, channels_, 1,
        &in[0].bits<float>()[first_row * width_ * channels_], channels_,
        &weights_->bits<float>()[tap_row * columns_], columns_ * std::ssize(tap_rows_),
        has_bias ? 1 : 0, products, columns_, pool()));
    for (std::int64_t row = first_row; row < first_row + rows; ++row) {
      const std::int64_t image = row / std::ssize(window_rows_);
      const std::int64_t pixel =
          (image * plane_) + window_rows_[row % std::ssize(window_rows_)] + tap_rows_[tap_row];
      sweep_.run_range(products + ((row - first_row) * length), pixel * maps_, length, in,
                       output.mutable_data());
    }
  }

  std::int64_t channels_;
  std::int64_t maps_;
  std::int64_t width_;
  std::int64_t columns_;  ///< What one input pixel gives to one output row.
  Extents window_rows_;
  Extents tap_rows_;
  std::int64_t rows_;  ///< Of the input, over all images.
  std::int64_t band_rows_;
  std::int64_t plane_;
  std::shared_ptr<const Tensor> weights_;
  BroadcastReader bias_;
  EpilogueSweep sweep_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_channels_last_tiling(const KernelRequest& request) {
  const FusedConvTranspose& op = *request.op.as<FusedConvTranspose>();
  const Tensor* weights = request.in.constant(FusedLayer::kWeights);
  const std::optional<Geometry> geometry = tiling_geometry(op, request);
  if (!op.channels_last || weights == nullptr || !geometry) return nullptr;
  return std::make_unique<ChannelsLastTiling>(*geometry, op.epilogue, *weights, request);
}

}  // namespace ingot::onednn

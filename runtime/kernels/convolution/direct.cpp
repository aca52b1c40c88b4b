#include <cstring>
#include <utility>

#include "runtime/kernels/bands/band_kernel.h"
#include "runtime/kernels/convolution/direct_weights.h"
#include "runtime/kernels/convolution/kernels.h"
#include "runtime/kernels/convolution/layer.h"
#include "runtime/kernels/finite_guard.h"
#include "runtime/product/driver.h"
#include "runtime/product/int16_rounding.h"
#include "runtime/product/split.h"
#include "runtime/simd/rows.h"

namespace ingot::convolution {
namespace {

using gemm::kWordBytes;

class DirectKernel final : public BandKernel {
 public:
  DirectKernel(const ImageLayer& layer, const KernelRequest& request,
               std::shared_ptr<const DirectWeights> weights)
      : BandKernel(layer), weights_(std::move(weights)), start_(padded_bias(request)) {
    const WindowRuns& runs = weights_->runs;
    if (const std::optional<Quantization>& input = request.op.as<FusedConv>()->input) {
      scales_ = padded_scales(request);
      shifts_ = std::exchange(start_, gemm::padded_columns(nullptr, layer.maps));
      padding_ = static_cast<int>(input->zero_point);
      gemm::write_corrections(weights_->totals.bits<std::int32_t>().data(), padding_,
                              start_.mutable_bits<std::int32_t>());
    }
    const WindowAxis& down = layer.window.vertical;
    const WindowAxis& across = layer.window.horizontal;
    always_copies_ = down.reads_padding() || across.reads_padding() || runs.overshoots;
    padded_width_ = std::max(across.pad + across.input, across.span(across.output));
    pitch_ = padded_width_ * layer.input_pixel_bytes();
    for (std::int64_t tap = 0; tap < runs.count * runs.taps; tap += runs.taps) {
      const std::int64_t pixel = (tap / across.kernel * down.dilation * padded_width_) +
                                 (tap % across.kernel * across.dilation);
      const std::int64_t offset = pixel * layer.input_pixel_bytes();
      // Along one spatial axis, all taps follow each other. In int16 each has its own scale.
      if (!runs_.empty() && runs_.back().offset + (runs_.back().words * kWordBytes) == offset &&
          !weights_->usual.is_int16()) {
        runs_.back().words += runs.words;
      } else {
        runs_.push_back({offset, runs.words});
      }
      if (weights_->unpaired) unpaired_runs_.push_back({offset, runs.words - 1});
      // The product itself scales the pixels of a single tap.
      if (weights_->usual.is_int16() && runs.count > 1) {
        gemm::append_scaled_runs(scaled_runs_, pixel * scaled_pixel_bytes(), layer.window.channels);
      }
    }
    // Small weights stay in the cache, and small copies then do too.
    const std::int64_t cache = machine().cache_bytes;
    const std::int64_t copy_bytes = std::clamp(panels().bytes(), cache / 32, cache / 2);
    const std::int64_t rows = std::max(copy_bytes / (down.stride * pitch_), down.span(1));
    copied_rows_ = ceil_divide(down.output, ceil_divide(down.output, rows));
  }

  std::string name() const override {
    if (weights_->usual.is_int16()) return "vector:direct_int16";
    return is_int8() ? "vector:direct_vnni" : "vector:direct";
  }

  std::size_t band_scratch_bytes() const override {
    const WindowAxis& down = layer().window.vertical;
    const bool may_copy = always_copies_ || down.kernel > 1 || !scaled_runs_.empty();
    return product_bytes() +
           (may_copy ? aligned_size((down.span(copied_rows_) *
                                     std::max(pitch_, padded_width_ * scaled_pixel_bytes())) +
                                    kWordBytes)
                     : 0);
  }

  void compute(const Band& band, std::byte* scratch) const override {
    compute_panels(band, {0, panels().count()}, scratch);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const ImageWindow& window = layer().window;
    // Without a window, the images of a batch are one tall image.
    const bool stacks = !always_copies_ && scaled_runs_.empty() && window.vertical.kernel == 1 &&
                        window.vertical.output * window.vertical.stride == window.vertical.input;
    const std::int64_t rows = window.images * window.vertical.output;
    const std::int64_t height = stacks ? rows : window.vertical.output;
    bind(in);
    // Bytes that come from afar take as long as one instruction.
    constexpr std::int64_t kBytesPerInstruction = 8;
    const gemm::Split split(
        {.rows = rows,
         .panels = panels().count(),
         .cost = row_cost() / panels().count(),
         .panel_cost = panels().bytes() / panels().count() / kBytesPerInstruction,
         .row_cost = static_cast<std::int64_t>(in[0].byte_size()) / rows / kBytesPerInstruction});
    split.run([&](const gemm::Share& share) {
      std::byte* const own = scratch + (thread_index() * band_scratch_bytes());
      for_each_image(share.rows.begin, share.rows.end, height,
                     [&](std::int64_t image, std::int64_t first, std::int64_t count) {
                       Band band{image_in(in[0], image), first, count,
                                 place_in(out[0], (image * height) + first)};
                       if (stacks) band.source.held *= window.images;
                       compute_panels(band, share.panels, own);
                     });
    });
  }

  std::int64_t weight_bytes() const override { return panels().bytes(); }

  std::int64_t row_cost() const override {
    return layer().window.horizontal.output * panels().depth() * vectors_for(layer().maps);
  }

 private:
  const gemm::Panels& panels() const { return weights_->usual.panels; }
  std::int64_t product_bytes() const { return gemm::product_scratch_bytes(weights_->usual); }
  bool is_int8() const { return layer().input_element_bytes == 1; }

  std::int64_t scaled_pixel_bytes() const {
    return weights_->usual.is_int16() ? gemm::scaled_row_bytes(layer().window.channels) : 0;
  }

  /// The windows of a padded image whose pixels have this size.
  gemm::Rows windows(const std::byte* image, std::int64_t pixel_bytes,
                     std::span<const gemm::Run> runs) const {
    const WindowAxis& across = layer().window.horizontal;
    const std::int64_t line_stride = layer().window.vertical.stride * padded_width_ * pixel_bytes;
    const std::int64_t stride = across.output == 1 ? line_stride : across.stride * pixel_bytes;
    if (across.output * stride == line_stride) return {image, stride, runs};
    return {image, stride, runs, across.output, line_stride};
  }

  void compute_panels(const Band& band, IndexRange own_panels, std::byte* scratch) const {
    const WindowAxis& down = layer().window.vertical;
    const WindowAxis& across = layer().window.horizontal;
    std::byte* const copy = scratch + product_bytes();
    gemm::Product product{.weights = &weights_->usual,
                          .start = start_.bits<float>().data(),
                          .scaling = {scales_.bits<float>().data(), shifts_.bits<float>().data()},
                          .finish = &layer().finish};
    for (std::int64_t done = 0, count = 0; done < band.count; done += count) {
      const std::int64_t top = down.start(band.first + done);
      // The rows that follow `top` before a ring wraps around.
      const std::int64_t in_order =
          always_copies_ ? 0 : band.source.held - (top % band.source.held);
      count = std::min(band.count - done, copied_rows_);
      if (!scaled_runs_.empty() && scale_padded(band.source, top, down.span(count), copy)) {
        product.rows = windows(copy, scaled_pixel_bytes(), scaled_runs_);
        product.rows.are_scaled = true;
      } else if (in_order >= down.span(1)) {
        count = std::min(band.count - done, ((in_order - down.span(1)) / down.stride) + 1);
        product.rows = windows(band.source.row(top), layer().input_pixel_bytes(), runs_);
      } else {
        copy_padded(band.source, top, down.span(count), copy);
        product.rows = windows(copy, layer().input_pixel_bytes(), runs_);
      }
      if (weights_->unpaired) {
        const bool pairs = is_finite_row(reinterpret_cast<const float*>(product.rows.data),
                                         down.span(count) * pitch_ / kWordBytes);
        product.weights = pairs ? &weights_->usual : &*weights_->unpaired;
        product.rows.runs = pairs ? runs_ : unpaired_runs_;
      }
      product.row_count = count * across.output;
      product.place = below(band.place, done);
      multiply(product, own_panels, scratch);
    }
  }

  void multiply(const gemm::Product& product, IndexRange own_panels, std::byte* scratch) const {
    if (weights_->first_channels.empty()) return gemm::multiply(product, own_panels, scratch);
    gemm::Product slice = product;
    for (std::int64_t panel = own_panels.begin; panel < own_panels.end; ++panel) {
      slice.rows.data =
          product.rows.data + (weights_->first_channels[panel] * layer().input_element_bytes);
      gemm::multiply(slice, {panel, panel + 1}, scratch);
    }
  }

  /// Writes the padding of so many rows, and has `fill(row, place)` write the rest until it fails.
  template <class Fill>
  bool pad_rows(const ImageRows& source, std::int64_t top, std::int64_t rows,
                std::int64_t pixel_bytes, std::byte* to, const Fill& fill) const {
    const std::int64_t pitch = padded_width_ * pixel_bytes;
    const std::int64_t left = layer().window.horizontal.pad * pixel_bytes;
    const std::int64_t right = left + (layer().window.horizontal.input * pixel_bytes);
    for (std::int64_t y = top; y < top + rows; ++y, to += pitch) {
      if (y < 0 || y >= layer().window.vertical.input) {
        std::memset(to, padding_, pitch);
        continue;
      }
      std::memset(to, padding_, left);
      if (!fill(source.row(y), to + left)) return false;
      std::memset(to + right, padding_, pitch - right);
    }
    // A run may overshoot, and zero times what the memory held need not be zero.
    std::memset(to, 0, kWordBytes);
    return true;
  }

  void copy_padded(const ImageRows& source, std::int64_t top, std::int64_t rows,
                   std::byte* to) const {
    pad_rows(source, top, rows, layer().input_pixel_bytes(), to,
             [&](const std::byte* row, std::byte* place) {
               std::memcpy(place, row, layer().input_row_bytes());
               return true;
             });
  }

  bool scale_padded(const ImageRows& source, std::int64_t top, std::int64_t rows,
                    std::byte* to) const {
    const ImageWindow& window = layer().window;
    return pad_rows(
        source, top, rows, scaled_pixel_bytes(), to, [&](const std::byte* row, std::byte* place) {
          return gemm::scale_rows({reinterpret_cast<const float*>(row), window.channels},
                                  window.horizontal.input, window.channels,
                                  {place, scaled_pixel_bytes()});
        });
  }

  std::shared_ptr<const DirectWeights> weights_;
  Tensor start_;
  Tensor scales_;
  Tensor shifts_;
  int padding_ = 0;  ///< Each byte of it.
  bool always_copies_ = false;
  std::int64_t padded_width_ = 0;
  std::int64_t pitch_ = 0;        ///< Of a padded row.
  std::int64_t copied_rows_ = 0;  ///< The output rows that one padded copy serves.
  std::vector<gemm::Run> runs_;
  std::vector<gemm::Run> unpaired_runs_;
  /// In int16 each pixel is scaled once, as it is copied, for all windows that read it.
  std::vector<gemm::Run> scaled_runs_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_direct(const KernelRequest& request) {
  const FusedConv& op = *request.op.as<FusedConv>();
  const std::optional<ImageLayer> layer =
      op.conv.group == 1 ? describe_layer(request) : std::nullopt;
  if (!layer) return nullptr;
  std::shared_ptr<const DirectWeights> weights = direct_weights(*layer, request);
  return weights ? std::make_unique<DirectKernel>(*layer, request, std::move(weights)) : nullptr;
}

std::unique_ptr<Kernel> prepare_grouped(const KernelRequest& request) {
  const FusedConv& op = *request.op.as<FusedConv>();
  const std::optional<ImageLayer> layer =
      op.conv.group > 1 ? describe_layer(request) : std::nullopt;
  const std::shared_ptr<const DirectWeights> weights =
      layer ? grouped_weights(*layer, request) : nullptr;
  if (!layer || !weights) return nullptr;
  auto kernel = std::make_unique<DirectKernel>(*layer, request, weights);
  if (op.input || !weights->mixes_groups) return kernel;
  return guard_for_finite_data(request, std::move(kernel));
}

}  // namespace ingot::convolution

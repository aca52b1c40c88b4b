#include <cstring>
#include <utility>

#include "runtime/kernels/bands/band_kernel.h"
#include "runtime/kernels/convolution/kernels.h"
#include "runtime/kernels/convolution/layer.h"
#include "runtime/product/driver.h"
#include "runtime/product/split.h"
#include "runtime/simd/rows.h"

namespace ingot::convolution {
namespace {

using gemm::kWordBytes;

/// How a window falls into runs: the taps of one row of the kernel lie side by side unless it is
/// dilated. Weights of zero fill each run up to whole words, or to whole pairs of them.
struct WindowRuns {
  explicit WindowRuns(const ImageLayer& layer)
      : taps(layer.window.horizontal.dilation == 1 ? layer.window.horizontal.kernel : 1),
        count(layer.window.vertical.kernel * layer.window.horizontal.kernel / taps),
        is_paired(layer.input_element_bytes == kWordBytes &&
                  gemm::Panels::gains_by_pairing(layer.maps)),
        words(is_paired ? 2 * ceil_divide(taps * layer.window.channels, 2)
                        : ceil_divide(taps * layer.input_pixel_bytes(), kWordBytes)),
        overshoots(words * kWordBytes != taps * layer.input_pixel_bytes()) {}

  std::int64_t taps;
  std::int64_t count;
  bool is_paired;
  std::int64_t words;
  bool overshoots;
};

struct Weights {
  gemm::Weights usual;
  Tensor totals;  ///< Of each map, in int8.
  /// If pairs overshoot: a zero weight would take in a NaN or infinity from beside the window.
  std::optional<gemm::Weights> unpaired;
};

Weights pack(const Tensor& weights, const ImageLayer& layer) {
  const WindowRuns runs(layer);
  const std::int64_t taps = runs.count * runs.taps;
  const std::int64_t channels = layer.window.channels;
  if (weights.type() == ElementType::F32) {
    const gemm::Weights plain{
        gemm::Panels::from_columns(weights.data(), channels * taps, layer.maps, taps)};
    if (!runs.is_paired) return {plain};
    return {{plain.panels.paired(runs.taps * channels), &gemm::paired_f32_tile()},
            {},
            runs.overshoots ? std::optional(plain) : std::nullopt};
  }
  const std::int64_t depth = runs.count * runs.words;
  const std::int8_t* const source = weights.values<std::int8_t>().data();
  std::vector<std::int8_t> ordered(layer.maps * depth * kWordBytes);
  for (std::int64_t i = 0; i < layer.maps * taps; ++i) {
    const std::int8_t* from = source + (i / taps * channels * taps) + (i % taps);
    std::int8_t* to =
        &ordered[(i / runs.taps * runs.words * kWordBytes) + (i % runs.taps * channels)];
    if (taps == 1) {
      std::copy_n(from, channels, to);
    } else {
      for (std::int64_t channel = 0; channel < channels; ++channel)
        to[channel] = from[channel * taps];
    }
  }
  const gemm::Weights bytes{gemm::Panels::from_columns(ordered.data(), depth, layer.maps),
                            &gemm::vnni_int8_tile()};
  return {bytes, bytes.byte_totals()};
}

class DirectKernel final : public BandKernel {
 public:
  DirectKernel(const ImageLayer& layer, const KernelRequest& request)
      : BandKernel(layer), start_(padded_bias(request)) {
    const WindowRuns runs(layer);
    const Tensor& weights = *request.in.constant(FusedConv::kWeights);
    weights_ = request.weights.get(weights, formatted("direct {}", runs.taps),
                                   [&] { return pack(weights, layer); });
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
    pitch_ =
        std::max(across.pad + across.input, across.span(across.output)) * layer.input_pixel_bytes();
    for (std::int64_t tap = 0; tap < runs.count * runs.taps; tap += runs.taps) {
      const std::int64_t offset =
          (tap / across.kernel * down.dilation * pitch_) +
          (tap % across.kernel * across.dilation * layer.input_pixel_bytes());
      runs_.push_back({offset, runs.words});
      if (weights_->unpaired) unpaired_runs_.push_back({offset, runs.words - 1});
    }
    // Small weights stay in the cache, and small copies then do too.
    const std::int64_t cache = machine().cache_bytes;
    const std::int64_t copy_bytes = std::clamp(panels().bytes(), cache / 32, cache / 2);
    const std::int64_t rows = std::max(copy_bytes / (down.stride * pitch_), down.span(1));
    copied_rows_ = ceil_divide(down.output, ceil_divide(down.output, rows));
  }

  std::string name() const override { return is_int8() ? "vector:direct_vnni" : "vector:direct"; }

  std::size_t band_scratch_bytes() const override {
    const WindowAxis& down = layer().window.vertical;
    const bool may_copy = always_copies_ || down.kernel > 1;
    return product_bytes() +
           (may_copy ? aligned_size((down.span(copied_rows_) * pitch_) + kWordBytes) : 0);
  }

  void compute(const Band& band, std::byte* scratch) const override {
    compute_panels(band, {0, panels().count()}, scratch);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const ImageWindow& window = layer().window;
    // Without a window, the images of a batch are one tall image.
    const bool stacks = !always_copies_ && window.vertical.kernel == 1 &&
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

  void compute_panels(const Band& band, Interval own_panels, std::byte* scratch) const {
    const WindowAxis& down = layer().window.vertical;
    const WindowAxis& across = layer().window.horizontal;
    gemm::Product product{.rows = {nullptr, across.stride * layer().input_pixel_bytes(), runs_},
                          .weights = &weights_->usual,
                          .start = start_.bits<float>().data(),
                          .scaling = {scales_.bits<float>().data(), shifts_.bits<float>().data()},
                          .finish = &layer().finish};
    if (across.output == 1) {
      product.rows.stride = down.stride * pitch_;
    } else if (across.output * product.rows.stride != down.stride * pitch_) {
      product.rows.per_line = across.output;
      product.rows.line_stride = down.stride * pitch_;
    }
    for (std::int64_t done = 0, count = 0; done < band.count; done += count) {
      const std::int64_t top = down.start(band.first + done);
      // The rows that follow `top` before a ring wraps around.
      const std::int64_t in_order =
          always_copies_ ? 0 : band.source.held - (top % band.source.held);
      if (in_order >= down.span(1)) {
        count = std::min(band.count - done, ((in_order - down.span(1)) / down.stride) + 1);
        product.rows.data = band.source.row(top);
      } else {
        count = std::min(band.count - done, copied_rows_);
        product.rows.data = scratch + product_bytes();
        copy_padded(band.source, top, down.span(count), scratch + product_bytes());
      }
      if (weights_->unpaired) {
        const bool pairs = is_finite_row(reinterpret_cast<const float*>(product.rows.data),
                                         down.span(count) * pitch_ / kWordBytes);
        product.weights = pairs ? &weights_->usual : &*weights_->unpaired;
        product.rows.runs = pairs ? runs_ : unpaired_runs_;
      }
      product.row_count = count * across.output;
      product.place = below(band.place, done);
      gemm::multiply(product, own_panels, scratch);
    }
  }

  void copy_padded(const ImageRows& source, std::int64_t top, std::int64_t rows,
                   std::byte* to) const {
    const std::int64_t left = layer().window.horizontal.pad * layer().input_pixel_bytes();
    const std::int64_t length = layer().input_row_bytes();
    for (std::int64_t y = top; y < top + rows; ++y, to += pitch_) {
      if (y < 0 || y >= layer().window.vertical.input) {
        std::memset(to, padding_, pitch_);
        continue;
      }
      std::memset(to, padding_, left);
      std::memcpy(to + left, source.row(y), length);
      std::memset(to + left + length, padding_, pitch_ - left - length);
    }
    // A run may overshoot, and zero times what the memory held need not be zero.
    std::memset(to, 0, kWordBytes);
  }

  std::shared_ptr<const Weights> weights_;
  Tensor start_;
  Tensor scales_;
  Tensor shifts_;
  int padding_ = 0;  ///< Each byte of it.
  bool always_copies_ = false;
  std::int64_t pitch_ = 0;        ///< Of a padded row.
  std::int64_t copied_rows_ = 0;  ///< The output rows that one padded copy serves.
  std::vector<gemm::Run> runs_;
  std::vector<gemm::Run> unpaired_runs_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_direct(const KernelRequest& request) {
  const FusedConv& op = *request.op.as<FusedConv>();
  const std::optional<ImageLayer> layer =
      op.conv.group == 1 ? describe_layer(request) : std::nullopt;
  if (!layer) return nullptr;
  const std::int64_t depth = element_count(request.input_shape(FusedConv::kWeights)) / layer->maps;
  if (op.input && (!machine().prefers_vnni() || depth > gemm::kDeepestInt8)) return nullptr;
  return std::make_unique<DirectKernel>(*layer, request);
}

}  // namespace ingot::convolution

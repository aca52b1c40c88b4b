// A convolution many of whose taps meet only padding, as widely dilated ones do on a small map. The
// output falls into rectangles whose windows all have the same taps inside the image. Each is a
// product of its own, which reads the image where it lies and leaves the other taps out.
#include "runtime/kernels/convolution/direct_weights.h"
#include "runtime/kernels/convolution/kernels.h"
#include "runtime/kernels/convolution/layer.h"
#include "runtime/product/driver.h"
#include "runtime/product/int16_rounding.h"
#include "runtime/product/split.h"

namespace ingot::convolution {
namespace {

/// Neighbouring windows along one axis, and the taps of theirs that lie inside.
struct Stripe {
  IndexRange windows;
  IndexRange taps;
};

std::vector<Stripe> stripes_of(const WindowAxis& axis) {
  std::vector<Stripe> stripes;
  for (std::int64_t position = 0; position < axis.output; ++position) {
    const auto taps_before = [&](std::int64_t place) {
      const std::int64_t distance = std::max<std::int64_t>(place - axis.start(position), 0);
      return std::min(ceil_divide(distance, axis.dilation), axis.kernel);
    };
    const IndexRange taps{taps_before(0), taps_before(axis.input)};
    if (stripes.empty() || stripes.back().taps.begin != taps.begin ||
        stripes.back().taps.end != taps.end) {
      stripes.push_back({{position, position}, taps});
    }
    ++stripes.back().windows.end;
  }
  return stripes;
}

/// The share of all taps that lie inside. Nothing if a window has none.
std::optional<double> share_inside(const WindowAxis& axis) {
  std::int64_t inside = 0;
  for (const Stripe& stripe : stripes_of(axis)) {
    if (stripe.taps.size() == 0) return std::nullopt;
    inside += stripe.windows.size() * stripe.taps.size();
  }
  return static_cast<double>(inside) / static_cast<double>(axis.output * axis.kernel);
}

class CroppedKernel final : public ImageKernel {
 public:
  CroppedKernel(const ImageLayer& layer, const KernelRequest& request,
                std::shared_ptr<const DirectWeights> weights)
      : ImageKernel(layer), weights_(std::move(weights)), bias_(padded_bias(request)) {
    const std::optional<Quantization>& input = request.op.as<FusedConv>()->input;
    if (input) scales_ = padded_scales(request);
    for (const Stripe& down : stripes_of(layer.window.vertical)) {
      for (const Stripe& across : stripes_of(layer.window.horizontal)) {
        Rectangle& part = rectangles_.emplace_back(down, across);
        part.runs = runs_for(part, false);
        if (is_int16()) part.scaled_runs = runs_for(part, true);
        part.start = input ? corrections_for(part.runs, input->zero_point) : bias_;
      }
    }
  }

  std::string name() const override {
    if (is_int16()) return "vector:cropped_int16";
    return is_int8() ? "vector:cropped_vnni" : "vector:cropped";
  }
  std::size_t scratch_bytes() const override {
    return scaled_bytes() + (thread_count() * own_bytes());
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    bind(in);
    const ImageWindow& window = layer().window;
    const gemm::Panels& panels = weights_->usual.panels;
    // Every share takes a part of each rectangle, since their windows differ in length.
    const std::int64_t parts = window.vertical.output;
    const gemm::Split split({.rows = parts,
                             .panels = panels.count(),
                             .cost = window.horizontal.output * panels.depth(),
                             .least_rows = ceil_divide(parts, 4),
                             .panel_cost = parts * panels.depth()});
    for (std::int64_t image = 0; image < window.images; ++image) {
      const std::byte* pixels =
          in[0].data() + (image * window.vertical.input * layer().input_row_bytes());
      const bool are_scaled = is_int16() && scale_image(pixels, scratch);
      split.run([&](const gemm::Share& share) {
        for (const Rectangle& part : rectangles_) {
          const auto [top, bottom] = part.down.windows;
          const IndexRange lines{top + ((bottom - top) * share.rows.begin / parts),
                                 top + ((bottom - top) * share.rows.end / parts)};
          compute(part, {are_scaled ? scratch : pixels, are_scaled}, {lines, share.panels},
                  place_in(out[0], image * window.vertical.output),
                  scratch + scaled_bytes() + (thread_index() * own_bytes()));
        }
      });
    }
  }

 private:
  /// The sums of so many pixels wait for the epilogue together, unless a line is longer.
  static constexpr std::int64_t kPixelsAtOnce = 192;

  struct Rectangle {
    Stripe down;
    Stripe across;
    /// Counted from the first tap that lies inside.
    std::vector<gemm::Run> runs;
    std::vector<gemm::Run> scaled_runs;
    Tensor start;
  };

  struct Source {
    const std::byte* pixels;
    bool is_scaled;
  };

  bool is_int8() const { return layer().input_element_bytes == 1; }
  bool is_int16() const { return weights_->usual.is_int16(); }

  std::int64_t pixel_bytes(bool is_scaled) const {
    return is_scaled ? gemm::scaled_row_bytes(layer().window.channels)
                     : layer().input_pixel_bytes();
  }
  std::int64_t input_pixels() const {
    return layer().window.vertical.input * layer().window.horizontal.input;
  }
  std::int64_t scaled_bytes() const {
    return is_int16() ? aligned_size(input_pixels() * pixel_bytes(true)) : 0;
  }
  std::int64_t own_bytes() const {
    const std::int64_t pixels = std::max(kPixelsAtOnce, layer().window.horizontal.output);
    return gemm::product_scratch_bytes(weights_->usual) +
           aligned_size(pixels * whole_vectors(layer().maps) * gemm::kWordBytes);
  }

  std::vector<gemm::Run> runs_for(const Rectangle& part, bool is_scaled) const {
    const auto& [images, channels, down, across] = layer().window;
    std::vector<gemm::Run> runs;
    const std::int64_t taps = ((part.down.taps.end - 1) * across.kernel) + part.across.taps.end;
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      const std::int64_t y = (tap / across.kernel) - part.down.taps.begin;
      const std::int64_t x = (tap % across.kernel) - part.across.taps.begin;
      const std::int64_t offset =
          ((y * down.dilation * across.input) + (x * across.dilation)) * pixel_bytes(is_scaled);
      std::size_t first = runs.size();
      if (is_scaled) {
        gemm::append_scaled_runs(runs, offset, channels);
      } else {
        runs.push_back({offset, pixel_bytes(false) / gemm::kWordBytes});
      }
      const bool is_inside = y >= 0 && x >= 0 && x < part.across.taps.size();
      for (; !is_inside && first < runs.size(); ++first) runs[first].offset = gemm::Run::kAbsent;
    }
    return runs;
  }

  /// Takes away what the zero point adds through these taps.
  Tensor corrections_for(std::vector<gemm::Run> runs, std::int64_t zero_point) const {
    for (gemm::Run& run : runs) run.offset = run.is_absent() ? run.offset : 0;
    const std::vector<std::byte> ones(pixel_bytes(false), std::byte{1});
    Tensor totals = gemm::padded_columns(nullptr, layer().maps);
    gemm::multiply({.rows = {ones.data(), std::ssize(ones), runs},
                    .row_count = 1,
                    .weights = &weights_->usual,
                    .sums = {totals.mutable_bits<float>().data(), totals.size()}},
                   {0, weights_->usual.panels.count()}, nullptr);
    gemm::write_corrections(totals.bits<std::int32_t>().data(), static_cast<int>(zero_point),
                            totals.mutable_bits<std::int32_t>());
    return totals;
  }

  bool scale_image(const std::byte* pixels, std::byte* scaled) const {
    const std::int64_t channels = layer().window.channels;
    return gemm::scale_rows({reinterpret_cast<const float*>(pixels), channels}, input_pixels(),
                            channels, {scaled, pixel_bytes(true)});
  }

  /// `image` is the place of the output's first pixel.
  void compute(const Rectangle& part, Source source, const gemm::Share& share,
               const gemm::Place& image, std::byte* scratch) const {
    const auto& [images, channels, down, across] = layer().window;
    const gemm::Finish& finish = layer().finish;
    const gemm::Panels& panels = weights_->usual.panels;
    const std::int64_t column = panels[share.panels.begin].column;
    const gemm::Panels::Panel& last = panels[share.panels.end - 1];
    const std::int64_t columns = last.column + last.columns - column;
    const Strided<float> sums{
        reinterpret_cast<float*>(scratch + gemm::product_scratch_bytes(weights_->usual)),
        whole_vectors(columns)};
    const std::int64_t pixel = pixel_bytes(source.is_scaled);
    const std::int64_t width = part.across.windows.size();
    const std::int64_t x =
        across.start(part.across.windows.begin) + (part.across.taps.begin * across.dilation);
    for (std::int64_t top = share.rows.begin, lines = 0; top < share.rows.end; top += lines) {
      lines = even_piece(share.rows.end - top, std::max<std::int64_t>(kPixelsAtOnce / width, 1));
      const std::int64_t y = down.start(top) + (part.down.taps.begin * down.dilation);
      gemm::multiply(
          {.rows = {source.pixels + (((y * across.input) + x) * pixel), across.stride * pixel,
                    source.is_scaled ? part.scaled_runs : part.runs, width,
                    down.stride * across.input * pixel, source.is_scaled},
           .row_count = lines * width,
           .weights = &weights_->usual,
           .start = part.start.bits<float>().data(),
           .sums = sums,
           .sums_column = column},
          share.panels, scratch);
      for (std::int64_t line = 0; line < lines; ++line) {
        const Strided<float> own{sums[line * width], sums.stride};
        const gemm::Place place =
            finish.moved(below(image, top + line), part.across.windows.begin, column);
        if (is_int8()) {
          const gemm::Scaling scaling{scales_.bits<float>().data(), bias_.bits<float>().data()};
          finish.apply(own, scaling.moved(0, column), width, columns, place);
        } else {
          finish.apply(own, width, columns, place);
        }
      }
    }
  }

  std::shared_ptr<const DirectWeights> weights_;
  Tensor bias_;
  Tensor scales_;
  std::vector<Rectangle> rectangles_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_cropped(const KernelRequest& request) {
  // Each rectangle reads its weights anew, and its sums pass through memory.
  constexpr double kMostInside = 0.8;
  const FusedConv& op = *request.op.as<FusedConv>();
  const std::optional<ImageLayer> layer =
      op.conv.group == 1 ? describe_layer(request) : std::nullopt;
  if (!layer || (layer->window.vertical.dilation == 1 && layer->window.horizontal.dilation == 1))
    return nullptr;
  const WindowRuns runs(*layer, request.in.element(FusedConv::kWeights));
  const std::optional<double> down = share_inside(layer->window.vertical);
  const std::optional<double> across = share_inside(layer->window.horizontal);
  if (runs.taps != 1 || runs.is_paired || runs.overshoots || !down || !across ||
      *down * *across > kMostInside) {
    return nullptr;
  }
  std::shared_ptr<const DirectWeights> weights = direct_weights(*layer, request);
  return weights ? std::make_unique<CroppedKernel>(*layer, request, std::move(weights)) : nullptr;
}

}  // namespace ingot::convolution

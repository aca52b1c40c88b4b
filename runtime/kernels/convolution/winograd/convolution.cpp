#include "runtime/kernels/convolution/winograd/convolution.h"

#include <bitset>

#include "runtime/kernels/convolution/layer.h"
#include "runtime/kernels/convolution/winograd/direct_tile.h"
#include "runtime/kernels/convolution/winograd/method.h"
#include "runtime/kernels/convolution/winograd/tap_product.h"
#include "runtime/product/split.h"
#include "runtime/product/tile.h"

namespace ingot::winograd {
namespace {

using gemm::kWordBytes;

/// One cache line between the points keeps them from falling into the same sets of the cache.
constexpr std::int64_t kSkew = kTensorAlignment / kWordBytes;

class WinogradKernel final : public ImageKernel {
 public:
  WinogradKernel(const ImageLayer& layer, const Method& method, const KernelRequest& request)
      : ImageKernel(layer),
        method_(method),
        padded_channels_(ceil_divide(layer.window.channels, kBlockChannels) * kBlockChannels),
        taps_(*request.in.constant(FusedConv::kWeights)),
        bias_(convolution::padded_bias(request)),
        zeros_(gemm::padded_columns(nullptr, layer.window.channels)) {
    const Tensor& weights = taps_;
    const std::int64_t channels = layer.window.channels;
    weights_ = request.weights.get(weights, method.reads_taps ? "taps" : "points", [&] {
      return method.reads_taps ? gemm::Panels::from_columns(weights.data(), channels * kTaps,
                                                            layer.maps, 1, widest_tap_panel())
                               : transform_weights(weights);
    });
    product_stride_ = (method.block * (*weights_)[0].width) + kSkew;
    const std::int64_t point_stride = (method.block * padded_channels_) + kSkew;
    strides_ = {point_stride, 3 * point_stride, kBlockChannels};
  }

  std::string name() const override {
    return method_.reads_taps ? "vector:winograd_taps" : "vector:winograd";
  }

  std::size_t scratch_bytes() const override { return thread_count() * own_floats() * kWordBytes; }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    bind(in);
    // With less than half a block each, threads would not repay reading the same weights.
    const gemm::Split split({.rows = method_.tiles,
                             .panels = weights_->count(),
                             .cost = weights_->depth() * (*weights_)[0].vectors,
                             .least_rows = (method_.block / 2) + 2});
    split.run([&](const gemm::Share& share) {
      float* const points = reinterpret_cast<float*>(scratch) + (thread_index() * own_floats());
      for (Interval left = share.rows; left.size() > 0;) {
        const std::int64_t count =
            std::min(left.size(),
                     even_piece(left.size(), method_.block, method_.reads_taps ? kTileGroup : 1));
        run_block(in[0], {left.begin, left.begin + count}, share.panels, points, out[0]);
        left.begin += count;
      }
    });
  }

 private:
  /// The image, and the output row and column at which a tile starts.
  struct Corner {
    std::int64_t image;
    std::int64_t top;
    std::int64_t left;
  };

  std::int64_t own_floats() const { return kPoints * (strides_.point + product_stride_); }

  /// Calls `work(index in the range, corner)`.
  template <class Work>
  void for_each_tile(Interval tiles, const Work& work) const {
    const std::int64_t row = tiles.begin / method_.tiles_across;
    Corner at{row / method_.tiles_down, row % method_.tiles_down * kTile,
              tiles.begin % method_.tiles_across * kTile};
    for (std::int64_t i = 0; i < tiles.end - tiles.begin; ++i) {
      work(i, at);
      at.left += kTile;
      if (at.left == method_.tiles_across * kTile) at = {at.image, at.top + kTile, 0};
      if (at.top == method_.tiles_down * kTile) at = {at.image + 1, 0, 0};
    }
  }

  void run_block(const Tensor& data, Interval tiles, Interval panels, float* points,
                 Tensor& output) const {
    const ImageWindow& window = layer().window;
    const std::int64_t count = tiles.end - tiles.begin;
    const std::int64_t grouped =
        method_.reads_taps ? ceil_divide(count, kTileGroup) * kTileGroup : count;
    const PointStrides strides = method_.reads_taps ? tap_point_strides(grouped) : strides_;
    const std::int64_t tile_stride = method_.reads_taps ? kTapTileStride : padded_channels_;
    std::bitset<kLargestBlock> is_unfit;
    for_each_tile(tiles, [&](std::int64_t i, const Corner& corner) {
      is_unfit[i] = !transform_patch(patch_at(data, corner), points + (i * tile_stride), strides);
    });
    // What the memory held before might be slow to multiply.
    for (std::int64_t i = count; i < grouped; ++i) {
      transform_patch(patch_at(data, {0, -kPatch, 0}), points + (i * tile_stride), strides);
    }

    float* const products = points + (kPoints * strides_.point);
    for (std::int64_t index = panels.begin; index < panels.end; ++index) {
      const gemm::Panels::Panel& panel = (*weights_)[index];
      if (method_.reads_taps) {
        multiply_taps({points, grouped, window.channels, weights_->data(index), panel.vectors,
                       products, product_stride_});
      } else {
        multiply_points(points, count, index, products);
      }
      for_each_tile(tiles, [&](std::int64_t i, const Corner& corner) {
        if (is_unfit[i]) return;
        transform_tile(
            {products + (i * panel.width), product_stride_, &bias_.bits<float>()[panel.column],
             panel.columns, place_at(output, corner, panel.column), window.horizontal.output,
             std::min(kTile, window.vertical.output - corner.top),
             std::min(kTile, window.horizontal.output - corner.left)},
            layer().finish);
      });
    }

    if (is_unfit.none()) return;
    const std::int64_t first_map = (*weights_)[panels.begin].column;
    const gemm::Panels::Panel& last = (*weights_)[panels.end - 1];
    for_each_tile(tiles, [&](std::int64_t i, const Corner& corner) {
      if (!is_unfit[i]) return;
      convolve_directly(patch_at(data, corner),
                        {&taps_.bits<float>()[first_map * window.channels * kTaps],
                         &bias_.bits<float>()[first_map], last.column + last.columns - first_map,
                         place_at(output, corner, first_map), window.horizontal.output},
                        layer().finish);
    });
  }

  gemm::Place place_at(Tensor& output, const Corner& corner, std::int64_t map) const {
    const std::int64_t row = (corner.image * layer().window.vertical.output) + corner.top;
    return layer().finish.moved(place_in(output, row), corner.left, map);
  }

  Patch patch_at(const Tensor& data, const Corner& corner) const {
    const auto& [images, channels, down, across] = layer().window;
    Patch patch{{},
                channels,
                std::min(kTile, down.output - corner.top),
                std::min(kTile, across.output - corner.left)};
    patch.pixels.fill(zeros_.bits<float>().data());
    const std::int64_t top = down.start(corner.top);
    const std::int64_t left = across.start(corner.left);
    for (std::int64_t y = std::max<std::int64_t>(top, 0); y < std::min(top + kPatch, down.input);
         ++y) {
      const float* row =
          &data.bits<float>()[((corner.image * down.input) + y) * across.input * channels];
      for (std::int64_t x = std::max<std::int64_t>(left, 0);
           x < std::min(left + kPatch, across.input); ++x) {
        patch.pixels[((y - top) * kPatch) + x - left] = row + (x * channels);
      }
    }
    return patch;
  }

  void multiply_points(const float* points, std::int64_t tiles, std::int64_t index,
                       float* products) const {
    const gemm::Run run{0, layer().window.channels};
    const gemm::Panels::Panel& panel = (*weights_)[index];
    const std::int64_t size = run.words * panel.width;
    gemm::run_batch(gemm::f32_tile(),
                    {.rows = {reinterpret_cast<const std::byte*>(points),
                              padded_channels_ * kWordBytes,
                              {&run, 1}},
                     .row_count = tiles,
                     .weights = weights_->data(index),
                     .panel = panel,
                     .sums = {products, panel.width},
                     .upcoming = std::span(weights_->data(index) + size, size)},
                    kPoints, strides_.point * kWordBytes, product_stride_);
  }

  Method method_;
  std::int64_t padded_channels_;
  /// As they are stored, for the tiles that the method does not suit.
  Tensor taps_;
  Tensor bias_;
  Tensor zeros_;
  std::shared_ptr<const gemm::Panels> weights_;
  PointStrides strides_{};  ///< For transformed weights. The taps need no more memory.
  std::int64_t product_stride_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> prepare_convolution(const KernelRequest& request) {
  if (request.op.as<FusedConv>()->conv.group != 1) return nullptr;
  const std::optional<ImageLayer> layer = convolution::describe_layer(request);
  const std::optional<Method> method = layer ? choose_method(*layer) : std::nullopt;
  return method ? std::make_unique<WinogradKernel>(*layer, *method, request) : nullptr;
}

}  // namespace ingot::winograd

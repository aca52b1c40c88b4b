#include "runtime/kernels/convolution/winograd/convolution.h"

#include <bitset>

#include "runtime/kernels/convolution/layer.h"
#include "runtime/kernels/convolution/winograd/direct_tile.h"
#include "runtime/kernels/convolution/winograd/method.h"
#include "runtime/kernels/convolution/winograd/tap_product.h"
#include "runtime/product/int16_rounding.h"
#include "runtime/product/split.h"
#include "runtime/product/tile.h"

namespace ingot::winograd {
namespace {

using gemm::kWordBytes;

/// One cache line between the points keeps them from falling into the same sets of the cache.
constexpr std::int64_t kSkew = kTensorAlignment / kWordBytes;

struct PointWeights {
  gemm::Panels panels;
  /// In int16, with one step for each point.
  std::optional<gemm::Panels> scales;
};

/// Nothing if some int16 weights are too large or too small to be scaled anew.
std::optional<PointWeights> pack_points(const Tensor& stored, const Tensor* scales,
                                        bool reads_taps) {
  const Tensor weights = real_weights(stored, scales);
  const std::int64_t maps = weights.shape()[0];
  const std::int64_t channels = weights.shape()[1];
  if (reads_taps) {
    return PointWeights{
        gemm::Panels::from_columns(weights.data(), channels * kTaps, maps, 1, widest_tap_panel())};
  }
  const gemm::Panels points = transform_weights(weights);
  if (scales == nullptr) return PointWeights{points};
  const std::int64_t words = gemm::int16_words(channels);
  gemm::Panels codes(kPoints * words, maps);
  gemm::Panels steps(kPoints, maps);
  for (std::int64_t index = 0; index < points.count(); ++index) {
    const std::int64_t width = points[index].width;
    for (std::int64_t at = 0; at < kPoints * width; at += width) {
      if (!gemm::scale_panel(points.data(index) + (at * channels), channels, width,
                             codes.mutable_data(index) + (at * words),
                             steps.mutable_data(index) + at)) {
        return std::nullopt;
      }
    }
  }
  return PointWeights{codes, steps};
}

class WinogradKernel final : public ImageKernel {
 public:
  WinogradKernel(const ImageLayer& layer, const Method& method, const KernelRequest& request,
                 std::shared_ptr<const PointWeights> weights)
      : ImageKernel(layer),
        method_(method),
        padded_channels_(round_up(layer.window.channels, kBlockChannels)),
        taps_(*request.in.constant(FusedConv::kWeights)),
        bias_(convolution::padded_bias(request)),
        zeros_(gemm::padded_columns(nullptr, layer.window.channels)),
        weights_(std::move(weights)),
        product_stride_((method.block * panels()[0].width) + kSkew),
        row_words_(padded_channels_) {
    const std::int64_t channels = layer.window.channels;
    if (is_int16()) {
      tap_scales_ = *request.in.constant(FusedConv::kWeightScale);
      row_words_ = gemm::scaled_row_bytes(channels) / kWordBytes;
      gemm::append_scaled_runs(runs_, 0, channels);
    } else {
      runs_ = {{0, channels}};
    }
    point_stride_ = round_up(method.block * row_words_, 2 * kSkew) + kSkew;
  }

  std::string name() const override {
    if (is_int16()) return "vector:winograd_int16";
    return method_.reads_taps ? "vector:winograd_taps" : "vector:winograd";
  }

  std::size_t scratch_bytes() const override { return thread_count() * own_floats() * kWordBytes; }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    bind(in);
    // With less than half a block each, threads would not repay reading the same weights.
    const gemm::Split split({.rows = method_.tiles,
                             .panels = panels().count(),
                             .cost = panels().depth() * panels()[0].vectors,
                             .least_rows = (method_.block / 2) + 2});
    split.run([&](const gemm::Share& share) {
      float* const points = reinterpret_cast<float*>(scratch) + (thread_index() * own_floats());
      for (IndexRange left = share.rows; left.size() > 0;) {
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

  const gemm::Panels& panels() const { return weights_->panels; }
  bool is_int16() const { return weights_->scales.has_value(); }

  /// A block's points and products, and one tile's points before they are scaled.
  std::int64_t own_floats() const {
    return kPoints * (point_stride_ + product_stride_ + (is_int16() ? padded_channels_ : 0));
  }

  /// Writes the points of a block's tile, and returns whether the method suits it.
  bool read_tile(const Patch& patch, std::int64_t index, std::int64_t tiles, float* points) const {
    if (method_.reads_taps) {
      return transform_patch(patch, points + (index * kTapTileStride), tap_point_strides(tiles));
    }
    float* const rows = points + (index * row_words_);
    if (!is_int16())
      return transform_patch(patch, rows, {point_stride_, 3 * point_stride_, kBlockChannels});
    float* const real = points + (kPoints * (point_stride_ + product_stride_));
    return transform_patch(patch, real, {padded_channels_, 3 * padded_channels_, kBlockChannels}) &&
           gemm::scale_rows({real, padded_channels_}, kPoints, patch.channels,
                            {reinterpret_cast<std::byte*>(rows), point_stride_ * kWordBytes});
  }

  /// Calls `work(index in the range, corner)`.
  template <class Work>
  void for_each_tile(IndexRange tiles, const Work& work) const {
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

  void run_block(const Tensor& data, IndexRange tiles, IndexRange own_panels, float* points,
                 Tensor& output) const {
    const ImageWindow& window = layer().window;
    const std::int64_t count = tiles.end - tiles.begin;
    const std::int64_t grouped = method_.reads_taps ? round_up(count, kTileGroup) : count;
    std::bitset<kLargestBlock> is_unfit;
    for_each_tile(tiles, [&](std::int64_t i, const Corner& corner) {
      is_unfit[i] = !read_tile(patch_at(data, corner), i, grouped, points);
    });
    // What the memory held before might be slow to multiply.
    for (std::int64_t i = count; i < grouped; ++i) {
      read_tile(patch_at(data, {0, -kPatch, 0}), i, grouped, points);
    }

    float* const products = points + (kPoints * point_stride_);
    for (std::int64_t index = own_panels.begin; index < own_panels.end; ++index) {
      const gemm::Panels::Panel& panel = panels()[index];
      if (method_.reads_taps) {
        multiply_taps({points, grouped, window.channels, panels().data(index), panel.vectors,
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
    const std::int64_t first_map = panels()[own_panels.begin].column;
    const gemm::Panels::Panel& last = panels()[own_panels.end - 1];
    const std::int64_t maps = last.column + last.columns - first_map;
    const Tensor scales = is_int16() ? tap_scales_.rows(first_map, maps) : Tensor();
    const Tensor taps = real_weights(taps_.rows(first_map, maps), &scales);
    for_each_tile(tiles, [&](std::int64_t i, const Corner& corner) {
      if (!is_unfit[i]) return;
      convolve_directly(patch_at(data, corner),
                        {taps.bits<float>().data(), &bias_.bits<float>()[first_map], maps,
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
    const gemm::Panels::Panel& panel = panels()[index];
    const std::int64_t size = panels().depth() / kPoints * panel.width;
    gemm::run_batch(
        is_int16() ? gemm::scaled_int16_tile() : gemm::f32_tile(),
        {.rows = {reinterpret_cast<const std::byte*>(points), row_words_ * kWordBytes, runs_},
         .row_count = tiles,
         .weights = panels().data(index),
         .panel = panel,
         .scaling = {is_int16() ? weights_->scales->data(index) : nullptr},
         .sums = {products, panel.width},
         .upcoming = std::span(panels().data(index) + size, size)},
        kPoints, point_stride_ * kWordBytes, product_stride_);
  }

  Method method_;
  std::int64_t padded_channels_;
  /// As they are stored, for the tiles that the method does not suit.
  Tensor taps_;
  Tensor tap_scales_;
  Tensor bias_;
  Tensor zeros_;
  std::shared_ptr<const PointWeights> weights_;
  std::int64_t product_stride_;
  /// The layout of the points for transformed weights. The taps need no more memory.
  std::int64_t row_words_;
  std::int64_t point_stride_ = 0;
  std::vector<gemm::Run> runs_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_convolution(const KernelRequest& request) {
  if (request.op.as<FusedConv>()->conv.group != 1) return nullptr;
  const std::optional<ImageLayer> layer = convolution::describe_layer(request);
  if (!layer) return nullptr;
  const Tensor& stored = *request.in.constant(FusedConv::kWeights);
  const Tensor* scales = request.in.constant(FusedConv::kWeightScale);
  const std::optional<Method> method = choose_method(*layer, stored.type() == ElementType::I16);
  if (!method) return nullptr;
  std::shared_ptr<const PointWeights> weights = request.weights.get_if_made(
      stored, formatted("{} {}", method->reads_taps, identity_of(scales)),
      [&] { return pack_points(stored, scales, method->reads_taps); });
  return weights ? std::make_unique<WinogradKernel>(*layer, *method, request, std::move(weights))
                 : nullptr;
}

}  // namespace ingot::winograd

#include "runtime/kernels/winograd/convolution.h"

#include "ir/ops/fused/layers.h"
#include "runtime/kernels/onednn/primitive.h"
#include "runtime/kernels/threads.h"
#include "runtime/kernels/vector/epilogue_sweep.h"
#include "runtime/kernels/winograd/transforms.h"

namespace ingot::winograd {
namespace {

using onednn::Desc;

/// With fewer channels, the transforms cost more than the products save.
constexpr std::int64_t kMinChannels = 32;
/// With fewer tiles, reading the four times larger weights does.
constexpr std::int64_t kMinTiles = 16;
/// Tiles are worked on in groups of about this many, whose points stay in the second-level cache.
constexpr std::int64_t kGroupTiles = 56;

/// The output, cut into tiles that are numbered image by image and row by row.
struct Tiling {
  Tiling(const FusedConv& op, const KernelRequest& request) {
    const Extents data = as_channels_first(request.input_shape(FusedConv::kData), true);
    const Extents weights = request.input_shape(FusedConv::kWeights);
    geometry = op.conv.geometry(data, weights);
    channels = data[1];
    maps = weights[0];
    down = ceil_divide(geometry.output[0], kTile);
    across = ceil_divide(geometry.output[1], kTile);
    count = data[0] * down * across;
    group = ceil_divide(count, ceil_divide(count, kGroupTiles));
    result_size = data[0] * element_count(geometry.output) * maps;
  }

  bool pays() const {
    const Extents ones{1, 1};
    // Tiles that hang over the edge are computed whole.
    const bool mostly_inside = 2 * element_count(geometry.output) >= down * across * kTile * kTile;
    return geometry.kernel == Extents{3, 3} && geometry.strides == ones &&
           geometry.dilations == ones && std::min(channels, maps) >= kMinChannels &&
           count >= kMinTiles && mostly_inside;
  }

  /// The image, and the output row and column at which a tile starts.
  std::array<std::int64_t, 3> corner(std::int64_t tile) const {
    return {tile / (down * across), tile / across % down * kTile, tile % across * kTile};
  }

  Geometry geometry;
  std::int64_t channels;
  std::int64_t maps;
  std::int64_t down;
  std::int64_t across;
  std::int64_t count;
  std::int64_t group;
  std::int64_t result_size;
};

class WinogradKernel final : public Kernel {
 public:
  WinogradKernel(const dnnl::matmul::primitive_desc& product, const Tiling& tiling,
                 const FusedConv& op, const KernelRequest& request)
      : tiling_(tiling),
        product_(product),
        sweep_(op.epilogue, request, FusedConv::kFirstOperand),
        zeros_(std::max(tiling.channels, tiling.maps)) {
    const Tensor& weights = *request.in.constant(FusedConv::kWeights);
    const Desc wanted = product.weights_desc();
    weights_ = request.weights.get(weights, "winograd" + onednn::fingerprint(wanted), [&] {
      const Tensor points = transform_weights(weights);
      return onednn::reordered(points, onednn::plain_desc(points.shape(), ElementType::F32),
                               wanted);
    });
  }

  std::string name() const override { return product_.name() + "+winograd"; }

  std::size_t scratch_bytes() const override {
    const std::int64_t floats = (kPoints * tiling_.group * (tiling_.channels + tiling_.maps)) +
                                (thread_count() * kTile * kTile * tiling_.maps);
    return product_.scratch_bytes() + (floats * sizeof(float));
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const std::int64_t group = tiling_.group;
    auto* const patches = reinterpret_cast<float*>(scratch + product_.scratch_bytes());
    float* const products = patches + (kPoints * group * tiling_.channels);
    float* const tiles = products + (kPoints * group * tiling_.maps);
    product_.set(DNNL_ARG_SRC, patches);
    product_.set(DNNL_ARG_WEIGHTS, weights_->data());
    product_.set(DNNL_ARG_DST, products);
    for (std::int64_t first = 0; first < tiling_.count; first += group) {
      // A shorter last group leaves rows of the one before it, which are multiplied but not read.
      const std::int64_t count = std::min(group, tiling_.count - first);
      parallel_for(count, kPoints * tiling_.channels, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
          read_patch(in[FusedConv::kData], first + i, patches + (i * tiling_.channels));
        }
      });
      product_.execute(scratch);
      parallel_for(count, kPoints * tiling_.maps, [&](std::int64_t begin, std::int64_t end) {
        float* const tile = tiles + (thread_index() * kTile * kTile * tiling_.maps);
        for (std::int64_t i = begin; i < end; ++i) {
          write_tile(products + (i * tiling_.maps), first + i, tile, in, out[0]);
        }
      });
    }
  }

 private:
  void read_patch(const Tensor& data, std::int64_t tile, float* points) const {
    const Geometry& geometry = tiling_.geometry;
    const auto [image, top, left] = tiling_.corner(tile);
    const auto [height, width] = std::pair(geometry.input[0], geometry.input[1]);
    std::array<const float*, kPoints> pixels{};
    for (std::int64_t point = 0; point < kPoints; ++point) {
      const std::int64_t y = top + (point / kPatch) - geometry.pads_begin[0];
      const std::int64_t x = left + (point % kPatch) - geometry.pads_begin[1];
      const bool inside = y >= 0 && y < height && x >= 0 && x < width;
      pixels[point] =
          inside ? &data.bits<float>()[((((image * height) + y) * width) + x) * tiling_.channels]
                 : zeros_.data();
    }
    transform_patch(pixels, tiling_.channels, points, tiling_.group * tiling_.channels);
  }

  void write_tile(const float* points, std::int64_t tile, float* buffer, Inputs in,
                  Tensor& target) const {
    const std::int64_t maps = tiling_.maps;
    const float* bias =
        in.has(FusedConv::kBias) ? in[FusedConv::kBias].bits<float>().data() : zeros_.data();
    transform_tile(points, tiling_.group * maps, bias, maps, buffer);
    const auto [image, top, left] = tiling_.corner(tile);
    const auto [height, width] = std::pair(tiling_.geometry.output[0], tiling_.geometry.output[1]);
    for (std::int64_t row = 0; row < std::min(kTile, height - top); ++row) {
      const std::int64_t pixel = (((image * height) + top + row) * width) + left;
      sweep_.run_range(buffer + (row * kTile * maps), pixel * maps,
                       std::min(kTile, width - left) * maps, in, target.mutable_data());
    }
  }

  Tiling tiling_;
  onednn::Primitive product_;
  EpilogueSweep sweep_;
  std::vector<float> zeros_;
  std::shared_ptr<const Tensor> weights_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_convolution(const KernelRequest& request) {
  const FusedConv& op = *request.op.as<FusedConv>();
  if (!op.channels_last || op.conv.group != 1 || request.in.rank(FusedConv::kData) != 4 ||
      request.in.constant(FusedConv::kWeights) == nullptr) {
    return nullptr;
  }
  const Tiling tiling(op, request);
  if (!tiling.pays() || tiling.result_size != element_count(request.output_shape())) return nullptr;
  const dnnl::matmul::primitive_desc product(
      onednn::engine(),
      onednn::plain_desc({kPoints, tiling.group, tiling.channels}, ElementType::F32),
      Desc({kPoints, tiling.channels, tiling.maps}, dnnl::memory::data_type::f32,
           dnnl::memory::format_tag::any),
      onednn::plain_desc({kPoints, tiling.group, tiling.maps}, ElementType::F32),
      onednn::strict_attributes(), /*allow_empty=*/true);
  if (!onednn::is_optimized(product)) return nullptr;
  return std::make_unique<WinogradKernel>(product, tiling, op, request);
}

}  // namespace ingot::winograd

#include <numeric>

#include "ir/convert.h"
#include "runtime/cpu/machine.h"
#include "runtime/kernels/bands/band_kernel.h"
#include "runtime/kernels/convolution/depthwise_loops.h"
#include "runtime/kernels/convolution/kernels.h"
#include "runtime/kernels/convolution/layer.h"

namespace ingot::convolution {
namespace {

/// The input rows that one call of the loops reads: as a rule, and at most. f32 holds the int8 sums
/// of a kernel this tall exactly.
constexpr std::int64_t kUsualInputRows = 18;
constexpr std::int64_t kMostInputRows = 64;

bool slides(const ImageWindow& window) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.dilation == 1;
  };
  return is_plain(window.vertical) && is_plain(window.horizontal) && window.horizontal.stride <= 2;
}

bool suits_strips(const ImageLayer& layer) {
  const WindowAxis& across = layer.window.horizontal;
  if (layer.window.vertical.span(1) > kMostInputRows) return false;
  if (across.stride > 1) return across.stride == 2 && across.kernel == 5 && across.dilation == 1;
  const auto varies_by_pixel = [](const gemm::Finish::Step& step) {
    return step.row_stride != 0 || !step.axes.empty();
  };
  return (across.kernel == 3 || across.kernel == 5 || across.kernel == 7) &&
         (across.dilation == 1 || std::ranges::none_of(layer.finish.steps, varies_by_pixel));
}

class DepthwiseKernel final : public BandKernel {
 public:
  DepthwiseKernel(const ImageLayer& layer, const KernelRequest& request)
      : BandKernel(layer), start_(padded_bias(request)), padding_row_(layer.input_row_bytes()) {
    const Tensor& weights = *request.in.constant(FusedConv::kWeights);
    group_width_ = static_cast<int>(weights.shape()[1]);
    const std::int64_t taps = weights.size() / layer.maps;
    weights_ = request.weights.get(weights, "depthwise", [&] {
      return gemm::Panels::from_columns(convert(weights, ElementType::F32).data(), taps, layer.maps,
                                        1, 1);
    });
    const std::optional<Quantization>& input = request.op.as<FusedConv>()->input;
    if (!input) return;
    scales_ = padded_scales(request);
    shifts_ = start_;
    start_ = gemm::padded_columns(nullptr, layer.maps);
    padding_ = static_cast<float>(input->zero_point);
    std::ranges::fill(padding_row_, static_cast<std::byte>(input->zero_point));
    for (std::int64_t map = 0; map < layer.maps; ++map) {
      const auto own = weights.values<std::int8_t>().subspan(map * taps, taps);
      start_.mutable_values<float>()[map] =
          -padding_ * static_cast<float>(std::reduce(own.begin(), own.end(), 0));
    }
  }

  std::string name() const override {
    return group_width_ > 1 ? "vector:grouped" : "vector:depthwise";
  }

  void compute(const Band& band, std::byte* /*scratch*/) const override {
    const WindowAxis& down = layer().window.vertical;
    const std::int64_t most =
        (std::max<std::int64_t>(kUsualInputRows - down.span(1), 0) / down.stride) + 1;
    const std::byte* const outside = padding_row_.data();
    const auto convolve =
        group_width_ == 1 && slides(layer().window) ? convolve_3x3 : convolve_in_strips;
    std::array<const std::byte*, kMostInputRows> input{};
    for (std::int64_t done = 0; done < band.count; done += most) {
      const std::int64_t count = std::min(most, band.count - done);
      const std::int64_t top = down.start(band.first + done);
      for (std::int64_t y = top; y < top + down.span(count); ++y) {
        input[y - top] = y >= 0 && y < down.input ? band.source.row(y) : outside;
      }
      convolve({&layer(), input.data(), padding_ == 0 ? outside : nullptr, count, weights_->data(0),
                start_.bits<float>().data(), scales_.bits<float>().data(),
                shifts_.bits<float>().data(), padding_, below(band.place, done), group_width_});
    }
  }

  std::int64_t weight_bytes() const override { return weights_->bytes(); }

  std::int64_t row_cost() const override {
    // Loads and stores take as long as the multiplications.
    return 2 * layer().window.horizontal.output * weights_->depth() * weights_->count();
  }

 private:
  std::shared_ptr<const gemm::Panels> weights_;
  Tensor start_;
  Tensor scales_;
  Tensor shifts_;
  int group_width_ = 1;
  float padding_ = 0;
  std::vector<std::byte> padding_row_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_depthwise(const KernelRequest& request) {
  const Conv& conv = request.op.as<FusedConv>()->conv;
  if (request.in.element(FusedConv::kWeights) == ElementType::I16) return nullptr;
  const Extents weights = request.input_shape(FusedConv::kWeights);
  // Groups that fill a vector need no shuffle, and are as fast in oneDNN.
  const bool has_narrow_groups = conv.group > 1 && weights[0] == conv.group * weights[1] &&
                                 (machine().lanes / 2) % weights[1] == 0 &&
                                 request.in.element(FusedConv::kWeights) == ElementType::F32;
  if (!conv.is_depthwise(weights) && !has_narrow_groups) return nullptr;
  const std::optional<ImageLayer> layer = describe_layer(request);
  if (!layer || !(slides(layer->window) || (weights[1] == 1 && suits_strips(*layer))))
    return nullptr;
  return std::make_unique<DepthwiseKernel>(*layer, request);
}

}  // namespace ingot::convolution

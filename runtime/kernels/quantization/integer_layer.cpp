#include "ir/ops/fused/layers.h"
#include "ir/partial_sums.h"
#include "ir/strided_copy.h"
#include "runtime/kernels/convolution/winograd_int8/convolution.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/kernels/layer_ending.h"
#include "runtime/kernels/quantization/integer_kernels.h"
#include "runtime/kernels/quantization/node_sums.h"

namespace ingot::integer {
namespace {

using Layer = FusedLayer;

constexpr WeightSlots kSlots{Layer::kWeights, Layer::kWeightZeroPoint};

class LayerKernel final : public Kernel {
 public:
  /// Null if a Finish cannot do the epilogue.
  static std::unique_ptr<LayerKernel> of(const Layer& layer, const KernelRequest& request,
                                         std::unique_ptr<NodeSums> sums) {
    std::optional<LayerEnding> ending =
        LayerEnding::of(layer.epilogue, request, sums->channels(), layer.input->scale);
    if (!ending) return nullptr;
    return std::make_unique<LayerKernel>(std::move(sums), *layer.input, std::move(*ending));
  }

  LayerKernel(std::unique_ptr<NodeSums> sums, const Quantization& input, LayerEnding ending)
      : sums_(std::move(sums)),
        zero_point_(Tensor::scalar(input.zero_point)),
        ending_(std::move(ending)) {}

  std::string name() const override { return sums_->name(); }
  std::size_t scratch_bytes() const override { return sums_->scratch_bytes(); }
  std::optional<std::size_t> reusable_input() const override { return ending_.reusable_input(); }
  bool spread_rows(std::int64_t pitch) override {
    ending_.spread_rows(pitch);
    return true;
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    write(in, out[0].mutable_data(), scratch);
  }

  void write(Inputs in, std::byte* target, std::byte* scratch) {
    ending_.bind(in);
    sums_->run(in, zero_point_, scratch, [this, target](const SumTile& tile) {
      const gemm::Finish& finish = ending_.finish();
      finish.apply(tile.words(), ending_.scaling().moved(tile.first_row, tile.first_channel),
                   tile.row_count, tile.channel_count,
                   finish.moved(ending_.place_in(target), tile.first_row, tile.first_channel));
    });
  }

 private:
  std::unique_ptr<NodeSums> sums_;
  Tensor zero_point_;
  LayerEnding ending_;
};

/// A convolution whose result has to be transposed before its epilogue.
class ChannelsFirstKernel final : public Kernel {
 public:
  ChannelsFirstKernel(const FusedConv& op, const KernelRequest& request, Extents result)
      : plain_(LayerKernel::of({op.input}, request,
                               convolution_sums(request, kSlots, op.conv, false))),
        sweep_(op.epilogue, request, Layer::kFirstOperand),
        result_(std::move(result)),
        result_bytes_(
            aligned_size(static_cast<std::int64_t>(byte_size(ElementType::F32, result_)))) {}

  std::string name() const override { return plain_->name(); }
  std::size_t scratch_bytes() const override {
    return plain_->scratch_bytes() + (2 * result_bytes_);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    std::byte* results = scratch + plain_->scratch_bytes();
    const Tensor by_position = Tensor::wrap(ElementType::F32, as_stored(result_, true), results);
    Tensor by_channel = Tensor::wrap(ElementType::F32, result_, results + result_bytes_);
    plain_->write(in, results, scratch);
    transpose_into(by_position, to_channels_first(by_position.rank()), by_channel);
    sweep_.run(by_channel.data(), std::nullopt, in, out[0].mutable_data());
  }

 private:
  std::unique_ptr<LayerKernel> plain_;
  EpilogueSweep sweep_;
  Extents result_;
  std::size_t result_bytes_;
};

/// A convolution's result as [batch, channels, ...].
Extents result_shape(const FusedConv& op, const KernelRequest& request) {
  const Extents data = as_channels_first(request.input_shape(Layer::kData), op.channels_last);
  const Extents weights = request.input_shape(Layer::kWeights);
  return with_spatial(data[0], weights[0], op.conv.geometry(data, weights).output);
}

/// Whether an operand broadcasts the result to a larger output, which only the reference handles.
bool is_broadcast(const KernelRequest& request) {
  const std::int64_t size = element_count(request.output_shape());
  if (const auto* op = request.op.as<FusedConv>())
    return element_count(result_shape(*op, request)) != size;
  const Extents data = request.input_shape(Layer::kData);
  const std::int64_t channels =
      request.input_shape(Layer::kWeights)[request.op.as<FusedMatMul>()->channel_axis()];
  return element_count(data) / data.back() * channels != size;
}

/// Whether the products outweigh gathering patches and passing sums through memory, which oneDNN
/// does without. The limits are from benchmarks.
bool is_wide(const FusedConv& op, const KernelRequest& request) {
  constexpr std::int64_t kLeastGatheredGroup = 48;
  constexpr std::int64_t kAvx512PanelWidth = 32;
  constexpr std::int64_t kLeastAvx512Terms = 64;
  const WeightLayout layout = WeightLayout::channels_first(request.input_shape(Layer::kWeights));
  const std::int64_t maps = layout.channels / op.conv.group;
  if (panel_width() >= kAvx512PanelWidth && layout.length() < kLeastAvx512Terms) return false;
  if (layout.taps == 1) return maps >= panel_width();
  return op.conv.group == 1 ? maps > panel_width() : maps >= kLeastGatheredGroup;
}

}  // namespace

std::unique_ptr<Kernel> prepare_layer(const KernelRequest& request) {
  if (is_broadcast(request)) return nullptr;
  if (const auto* op = request.op.as<FusedMatMul>()) {
    return LayerKernel::of(*op, request,
                           matrix_sums(request, kSlots, op->transposed_weights, true));
  }
  const FusedConv& op = *request.op.as<FusedConv>();
  if (!op.channels_last)
    return std::make_unique<ChannelsFirstKernel>(op, request, result_shape(op, request));
  return LayerKernel::of(op, request, convolution_sums(request, kSlots, op.conv, true));
}

std::unique_ptr<Kernel> prepare_faster_layer(const KernelRequest& request) {
  const bool lacks_vnni = !machine().has_vnni();
  const auto* op = request.op.as<FusedConv>();
  if (op == nullptr) return lacks_vnni ? prepare_layer(request) : nullptr;
  if (is_broadcast(request)) return nullptr;
  // If the choice packs the direct product's weights, this keeps them cached for `prepare_layer`.
  std::unique_ptr<NodeSums> direct;
  std::unique_ptr<NodeSums> winograd = winograd_sums(*op, request, [&] {
    direct = convolution_sums(request, kSlots, op->conv, true);
    return direct->pairs_in_run();
  });
  if (winograd) return LayerKernel::of(*op, request, std::move(winograd));
  return lacks_vnni && is_wide(*op, request) ? prepare_layer(request) : nullptr;
}

}  // namespace ingot::integer

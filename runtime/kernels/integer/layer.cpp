#include "ir/ops/fused/layers.h"
#include "ir/partial_sums.h"
#include "ir/strided_copy.h"
#include "runtime/kernels/integer/byte_instructions.h"
#include "runtime/kernels/integer/kernels.h"
#include "runtime/kernels/integer/layer_output.h"
#include "runtime/kernels/integer/node_sums.h"
#include "runtime/kernels/integer/panel_loops.h"
#include "runtime/kernels/integer/winograd.h"

namespace ingot::integer {
namespace {

using Layer = FusedLayer;

constexpr WeightSlots kSlots{Layer::kWeights, Layer::kWeightZeroPoint};

class LayerKernel final : public Kernel {
 public:
  LayerKernel(const Layer& layer, const KernelRequest& request, std::unique_ptr<NodeSums> sums)
      : sums_(std::move(sums)),
        zero_point_(Tensor::scalar(layer.input->zero_point)),
        output_(layer.input->scale, layer.epilogue, request, sums_->channels()) {}

  std::string name() const override { return sums_->name(); }
  std::size_t scratch_bytes() const override { return sums_->scratch_bytes(); }
  std::optional<std::size_t> reusable_input() const override { return output_.reusable_input(); }
  bool spread_rows(std::int64_t pitch) override { return output_.spread_rows(pitch); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    write(in, out[0].mutable_data(), scratch);
  }

  void write(Inputs in, std::byte* target, std::byte* scratch) {
    sums_->run(in, zero_point_, scratch, output_.sink(in, target));
  }

 private:
  std::unique_ptr<NodeSums> sums_;
  Tensor zero_point_;
  LayerOutput output_;
};

/// A convolution whose result has to be transposed before its epilogue.
class ChannelsFirstKernel final : public Kernel {
 public:
  ChannelsFirstKernel(const FusedConv& op, const KernelRequest& request, Extents result)
      : plain_({op.input}, request, convolution_sums(request, kSlots, op.conv, false)),
        sweep_(op.epilogue, request, Layer::kFirstOperand),
        result_(std::move(result)),
        result_bytes_(
            aligned_bytes(static_cast<std::int64_t>(byte_size(ElementType::F32, result_)))) {}

  std::string name() const override { return plain_.name(); }
  std::size_t scratch_bytes() const override {
    return plain_.scratch_bytes() + (2 * result_bytes_);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    std::byte* results = scratch + plain_.scratch_bytes();
    const Tensor by_position = Tensor::wrap(ElementType::F32, as_stored(result_, true), results);
    Tensor by_channel = Tensor::wrap(ElementType::F32, result_, results + result_bytes_);
    plain_.write(in, results, scratch);
    transpose_into(by_position, to_channels_first(by_position.rank()), by_channel);
    sweep_.run(by_channel.data(), std::nullopt, in, out[0].mutable_data());
  }

 private:
  LayerKernel plain_;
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
    return std::make_unique<LayerKernel>(
        *op, request, matrix_sums(request, kSlots, op->transposed_weights, true));
  }
  const FusedConv& op = *request.op.as<FusedConv>();
  if (!op.channels_last)
    return std::make_unique<ChannelsFirstKernel>(op, request, result_shape(op, request));
  return std::make_unique<LayerKernel>(op, request,
                                       convolution_sums(request, kSlots, op.conv, true));
}

std::unique_ptr<Kernel> prepare_faster_layer(const KernelRequest& request) {
  const bool lacks_vnni = byte_instructions() == ByteInstructions::Pairs;
  const auto* op = request.op.as<FusedConv>();
  if (op == nullptr) return lacks_vnni ? prepare_layer(request) : nullptr;
  if (is_broadcast(request)) return nullptr;
  // If the choice packs the direct product's weights, this keeps them cached for `prepare_layer`.
  std::unique_ptr<NodeSums> direct;
  std::unique_ptr<NodeSums> winograd = winograd_sums(*op, request, [&] {
    direct = convolution_sums(request, kSlots, op->conv, true);
    return direct->pairs_in_run();
  });
  if (winograd) return std::make_unique<LayerKernel>(*op, request, std::move(winograd));
  return lacks_vnni && is_wide(*op, request) ? prepare_layer(request) : nullptr;
}

}  // namespace ingot::integer

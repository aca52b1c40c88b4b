#include "ir/ops/fused/layers.h"
#include "ir/strided_copy.h"
#include "runtime/kernels/quantization/kernels.h"
#include "runtime/kernels/quantization/scaling_loops.h"
#include "runtime/kernels/quantization/wide_sums.h"
#include "runtime/kernels/vector/epilogue_sweep.h"

namespace ingot {
namespace {

using Layer = FusedLayer;

class WideningLayer final : public Kernel {
 public:
  /// `channels_first_shape` is that of a result which has to be transposed before its epilogue.
  WideningLayer(const Layer& layer, const KernelRequest& request, std::unique_ptr<WideSums> sums,
                std::optional<Extents> channels_first_shape)
      : sums_(std::move(sums)),
        sweep_(layer.epilogue, request, Layer::kFirstOperand),
        zero_point_(Tensor::scalar(layer.input->zero_point)),
        input_scale_(layer.input->scale),
        scales_(sums_->channels()),
        no_bias_(sums_->channels()),
        channels_first_shape_(std::move(channels_first_shape)) {}

  std::string name() const override { return "vector:widening_int8"; }
  std::size_t scratch_bytes() const override {
    return sums_->scratch_bytes() + (2 * result_bytes());
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    std::ranges::transform(in[Layer::kWeightScale].values<float>(), scales_.begin(),
                           [&](float scale) { return scale * input_scale_; });
    std::byte* target = out[0].mutable_data();
    if (!channels_first_shape_) {
      compute(in, scratch, [&](const float* reals, std::int64_t start, std::int64_t count) {
        sweep_.run_range(reals, start, count, in, target);
      });
      return;
    }
    const Extents& shape = *channels_first_shape_;
    std::byte* results = scratch + sums_->scratch_bytes();
    Tensor by_position = Tensor::wrap(ElementType::F32, as_stored(shape, true), results);
    Tensor by_channel = Tensor::wrap(ElementType::F32, shape, results + result_bytes());
    compute(in, scratch, [&](const float* reals, std::int64_t start, std::int64_t count) {
      std::copy_n(reals, count, &by_position.mutable_bits<float>()[start]);
    });
    transpose_into(by_position, to_channels_first(by_position.rank()), by_channel);
    sweep_.run(by_channel.data(), std::nullopt, in, target);
  }

 private:
  std::size_t result_bytes() const {
    return channels_first_shape_
               ? aligned_bytes(byte_size(ElementType::F32, *channels_first_shape_))
               : 0;
  }

  /// Calls `take(reals, start, count)` for ranges of the result in channels-last order.
  template <class Take>
  void compute(Inputs in, std::byte* scratch, const Take& take) const {
    const float* bias =
        in.has(Layer::kBias) ? in[Layer::kBias].values<float>().data() : no_bias_.data();
    const std::int64_t channels = sums_->channels();
    sums_->run(in, zero_point_, scratch, [&](const SumTile& tile) {
      const Rows<float> reals{reinterpret_cast<float*>(tile.sums.first), tile.sums.stride};
      const std::int64_t first = tile.first_channel;
      for (std::int64_t row = 0; row < tile.row_count; ++row) {
        scale_sums(tile.sums[row], tile.channel_count, &scales_[first], bias + first, reals[row]);
      }
      const std::int64_t adjacent_rows = tile.channel_count == channels ? tile.row_count : 1;
      for (std::int64_t row = 0; row < tile.row_count; row += adjacent_rows) {
        take(reals[row], ((tile.first_row + row) * channels) + first,
             adjacent_rows * tile.channel_count);
      }
    });
  }

  std::unique_ptr<WideSums> sums_;
  EpilogueSweep sweep_;
  Tensor zero_point_;
  float input_scale_;
  std::vector<float> scales_;
  std::vector<float> no_bias_;
  std::optional<Extents> channels_first_shape_;
};

}  // namespace

/// Declines a node whose operands broadcast the result to a larger output.
std::unique_ptr<Kernel> prepare_widening_layer(const KernelRequest& request) {
  constexpr WeightSlots kSlots{Layer::kWeights, Layer::kWeightZeroPoint};
  const std::int64_t output_size = element_count(request.output_shape());
  const Extents data = request.input_shape(Layer::kData);
  const Extents weights = request.input_shape(Layer::kWeights);
  if (const auto* op = request.op.as<FusedMatMul>()) {
    if (element_count(data) / data.back() * weights[op->channel_axis()] != output_size)
      return nullptr;
    return std::make_unique<WideningLayer>(
        *op, request, matrix_sums(request, kSlots, op->transposed_weights), std::nullopt);
  }
  const FusedConv& op = *request.op.as<FusedConv>();
  const Extents result =
      with_spatial(data[0], weights[0],
                   op.conv.geometry(as_channels_first(data, op.channels_last), weights).output);
  if (element_count(result) != output_size) return nullptr;
  return std::make_unique<WideningLayer>(
      op, request, convolution_sums(request, kSlots, op.conv, op.channels_last),
      op.channels_last ? std::nullopt : std::optional(result));
}

}  // namespace ingot

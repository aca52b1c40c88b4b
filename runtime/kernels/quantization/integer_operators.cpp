#include "ir/convert.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/quantization/integer_sums.h"
#include "ir/strided_copy.h"
#include "runtime/kernels/quantization/integer_kernels.h"
#include "runtime/kernels/quantization/node_sums.h"
#include "runtime/kernels/quantization/scaling_loops.h"

namespace ingot::integer {
namespace {

template <class T>
std::vector<T> for_each_channel(const Tensor& parameter, std::int64_t channels) {
  std::vector<T> values = to_vector<T>(parameter);
  values.resize(channels, T{values.front()});
  return values;
}

SumSink copying_into(Tensor& target, std::int64_t channels) {
  const Strided<std::int32_t> rows{target.mutable_values<std::int32_t>().data(), channels};
  return [rows](const SumTile& tile) {
    for (std::int64_t row = 0; row < tile.row_count; ++row) {
      std::copy_n(tile.sums[row], tile.channel_count,
                  rows[tile.first_row + row] + tile.first_channel);
    }
  };
}

SumSink requantizing_into(Tensor& target, std::int64_t channels, Inputs in) {
  std::vector<float> factors = for_each_channel<float>(in[kQLinearWeightsScale], channels);
  const auto data_scale = to_scalar<float>(in[kQLinearDataScale]);
  const auto output_scale = to_scalar<float>(in[kQLinearOutputScale]);
  for (float& factor : factors) factor = requantization_factor(data_scale, factor, output_scale);
  return
      [factors = std::move(factors),
       biases = for_each_channel<std::int32_t>(input_or_zero(in, kQLinearBias), channels),
       zero_point = Codes::of(in[kQLinearOutputZeroPoint])[0], range = CodeRange::of(target.type()),
       rows = Strided<std::byte>{target.mutable_data(), channels}](const SumTile& tile) {
        const std::int64_t first = tile.first_channel;
        for (std::int64_t row = 0; row < tile.row_count; ++row) {
          requantize_sums(tile.sums[row], tile.channel_count, &biases[first], &factors[first],
                          zero_point, range, rows[tile.first_row + row] + first);
        }
      };
}

class OperatorKernel final : public Kernel {
 public:
  /// A convolution's result passes through scratch memory, since its channels come first.
  OperatorKernel(std::unique_ptr<NodeSums> sums, std::size_t transposed_bytes)
      : sums_(std::move(sums)), transposed_bytes_(transposed_bytes) {}

  std::string name() const override { return sums_->name(); }
  std::size_t scratch_bytes() const override { return sums_->scratch_bytes() + transposed_bytes_; }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    Tensor result = out[0];
    if (transposed_bytes_ > 0) {
      result = Tensor::wrap(result.type(), as_stored(result.shape(), true),
                            scratch + sums_->scratch_bytes());
    }
    static_assert(kIntegerSlots.data_zero_point == kQLinearSlots.data_zero_point);
    sums_->run(in, input_or_zero(in, kIntegerSlots.data_zero_point), scratch,
               result.type() == ElementType::I32
                   ? copying_into(result, sums_->channels())
                   : requantizing_into(result, sums_->channels(), in));
    if (transposed_bytes_ > 0) transpose_into(result, to_channels_first(result.rank()), out[0]);
  }

 private:
  std::unique_ptr<NodeSums> sums_;
  std::size_t transposed_bytes_;
};

/// Declines float8, and scales that vary in anything but the output channel.
bool suits_requantization(const KernelRequest& request) {
  const Extents weights_scale = request.input_shape(kQLinearWeightsScale);
  return kBytes.contains(request.in.element(kQLinearSlots.weights)) &&
         kBytes.contains(request.out[0].element) &&
         element_count(request.input_shape(kQLinearDataScale)) == 1 &&
         (weights_scale.empty() || element_count(weights_scale) == weights_scale.back());
}

}  // namespace

std::unique_ptr<Kernel> prepare_onnx_operator(const KernelRequest& request) {
  const Operator& op = request.op;
  const bool requantizes = op.is<QLinearConv>() || op.is<QLinearMatMul>();
  if (requantizes && !suits_requantization(request)) return nullptr;
  const FactorSlots factors = requantizes ? kQLinearSlots : kIntegerSlots;
  const WeightSlots slots{factors.weights, factors.weights_zero_point};
  if (op.is<MatMulInteger>() || op.is<QLinearMatMul>()) {
    const bool has_one_zero_point =
        !request.in.has(factors.data_zero_point) ||
        element_count(request.input_shape(factors.data_zero_point)) == 1;
    return std::make_unique<OperatorKernel>(matrix_sums(request, slots, false, has_one_zero_point),
                                            0);
  }
  const Conv& conv = requantizes ? op.as<QLinearConv>()->conv : op.as<ConvInteger>()->conv;
  return std::make_unique<OperatorKernel>(
      convolution_sums(request, slots, conv, false),
      byte_size(request.out[0].element, request.output_shape()));
}

}  // namespace ingot::integer

#include "runtime/kernels/convolution/layer.h"

#include "runtime/product/panels.h"

namespace ingot::convolution {
namespace {

bool has_plain_constants(const Operands& in) {
  for (std::size_t slot = FusedConv::kWeights; slot < FusedConv::kFirstOperand; ++slot) {
    if (in.has(slot) && in.constant(slot) == nullptr) return false;
  }
  if (!in.has(FusedConv::kWeightZeroPoint)) return true;
  return std::ranges::all_of(in.constant(FusedConv::kWeightZeroPoint)->values<std::int8_t>(),
                             [](std::int8_t zero_point) { return zero_point == 0; });
}

Tensor padded_input(const KernelRequest& request, std::size_t slot) {
  return gemm::padded_columns(request.in.has(slot) ? request.in.constant(slot) : nullptr,
                              request.output_shape().back());
}

}  // namespace

std::optional<ImageLayer> describe_layer(const KernelRequest& request) {
  const FusedConv& op = *request.op.as<FusedConv>();
  if (!op.channels_last || !has_plain_constants(request.in)) return std::nullopt;
  const Extents data = request.input_shape(FusedConv::kData);
  const Extents weights = request.input_shape(FusedConv::kWeights);
  const std::optional<ImageWindow> window =
      ImageWindow::of(data, op.conv.geometry(as_channels_first(data, true), weights));
  return ImageLayer::of(window, weights[0], op.epilogue, request, FusedConv::kFirstOperand);
}

Tensor padded_bias(const KernelRequest& request) { return padded_input(request, FusedConv::kBias); }

Tensor padded_scales(const KernelRequest& request) {
  Tensor scales = padded_input(request, FusedConv::kWeightScale);
  for (float& scale : scales.mutable_values<float>())
    scale *= request.op.as<FusedConv>()->input->scale;
  return scales;
}

}  // namespace ingot::convolution

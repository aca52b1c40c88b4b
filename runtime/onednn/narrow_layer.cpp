// Layers with 16-bit weights, which oneDNN runs in bf16 or from an f32 copy.
#include "ir/int16.h"
#include "runtime/onednn/kernels.h"
#include "runtime/onednn/layer.h"

namespace ingot::onednn {
namespace {

/// Keeps the weights alive, since what was packed from them is known by their address.
class WidenedLayer final : public Kernel {
 public:
  WidenedLayer(std::unique_ptr<Kernel> kernel, std::shared_ptr<const Tensor> weights)
      : kernel_(std::move(kernel)), weights_(std::move(weights)) {}

  std::string name() const override { return kernel_->name(); }
  std::size_t scratch_bytes() const override { return kernel_->scratch_bytes(); }
  std::optional<std::size_t> reusable_input() const override { return kernel_->reusable_input(); }
  void run(Inputs in, Outputs out, std::byte* scratch) override { kernel_->run(in, out, scratch); }

 private:
  std::unique_ptr<Kernel> kernel_;
  std::shared_ptr<const Tensor> weights_;
};

std::unique_ptr<Kernel> prepare_either(const KernelRequest& request) {
  return request.op.is<FusedConv>() ? prepare_convolution(request) : prepare_matmul(request);
}

}  // namespace

std::unique_ptr<Kernel> prepare_bf16_layer(const KernelRequest& request) {
  if (request.in.element(FusedLayer::kWeights) != ElementType::BF16) return nullptr;
  return prepare_either(request);
}

std::unique_ptr<Kernel> prepare_fused_layer(const KernelRequest& request) {
  const Operands& in = request.in;
  if (byte_width(in.element(FusedLayer::kWeights)) != 2) return prepare_either(request);
  const Tensor* stored = in.constant(FusedLayer::kWeights);
  const Tensor* scales = in.constant(FusedLayer::kWeightScale);
  if (stored == nullptr || (in.has(FusedLayer::kWeightScale) && scales == nullptr)) return nullptr;
  const auto* product = request.op.as<FusedMatMul>();
  const std::int64_t axis = product != nullptr ? product->channel_axis() : 0;
  auto weights = request.weights.get(*stored, formatted("real {} {}", axis, identity_of(scales)),
                                     [&] { return real_weights(*stored, scales, axis); });
  const Type type = Type::of(*weights);
  std::vector<Operand> operands(in.size());
  for (std::size_t slot = 0; slot < in.size(); ++slot) {
    if (in.has(slot) && slot != FusedLayer::kWeightScale)
      operands[slot] = {&in.type(slot), in.constant(slot)};
  }
  operands[FusedLayer::kWeights] = {&type, weights.get()};
  std::unique_ptr<Kernel> kernel =
      prepare_either({request.op, Operands(operands, 1), request.out, request.weights});
  return kernel ? std::make_unique<WidenedLayer>(std::move(kernel), std::move(weights)) : nullptr;
}

}  // namespace ingot::onednn

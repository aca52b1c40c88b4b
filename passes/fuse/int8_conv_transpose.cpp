// A transposed convolution that reads dequantized values reads the 8-bit ones in their place.
#include "ir/ops/fused/products.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/strided_copy.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/stored_weights.h"

namespace ingot {
namespace {

struct AbsorbIntoConvTranspose {
  Capture x, real_x, weights;
  Pattern pattern() const {
    return op_starting<FusedConvTranspose>(node_where(dequantizes, x).as(real_x),
                                           op_starting<DequantizeLinear>().as(weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    FusedConvTranspose layer = *match.root().op().as<FusedConvTranspose>();
    const std::optional<StoredWeights> stored = StoredWeights::of(*match[weights]);
    const Value* bias = match.root().input(FusedLayer::kBias);
    if (!stored || stored->bits() != 8 || (bias != nullptr && bias->constant() == nullptr)) {
      return decline("it needs constant 8-bit weights with f32 scales, and a constant bias");
    }
    const Extents& shape = stored->shape();
    const std::int64_t groups = layer.conv.group;
    if (shape.size() < 3 || groups < 1 || groups > shape[0]) return decline();
    // Scales along axis 1 are shared by the groups. Where each group reads one channel, those along
    // axis 0 serve whole output channels too.
    const bool by_map = stored->is_scaled_along(1);
    if (!by_map && !(stored->is_scaled_along(0) && shape[0] == groups)) {
      return decline("its weights' scales are not per output channel");
    }
    const auto per_channel = [&](const Tensor& values) {
      const Extents own = by_map ? Extents{1, values.size()} : Extents{values.size(), 1};
      return patch.constant(
          broadcasted(values.reshaped(own), {groups, shape[1]}).reshaped({groups * shape[1]}));
    };

    std::vector<Value*> inputs = match.root().inputs();
    inputs.resize(std::max(inputs.size(), FusedLayer::kFirstOperand));
    inputs[FusedLayer::kData] = match[x];
    inputs[FusedLayer::kWeights] = patch.constant(stored->codes());
    inputs[FusedLayer::kWeightScale] = per_channel(stored->scales());
    if (const std::optional<Tensor> zero_points = stored->zero_points()) {
      inputs[FusedLayer::kWeightZeroPoint] = per_channel(*zero_points);
    }
    layer.input = quantization_of(match.node(real_x));
    return patch.add(layer, inputs);
  }
};

}  // namespace

Pass quantize_conv_transposes() {
  return rewrite_pass<AbsorbIntoConvTranspose>("int8-conv-transpose",
                                               "Runs ConvTranspose on quantized data in int8.");
}

}  // namespace ingot

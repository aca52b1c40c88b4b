// A layer or pooling that reads dequantized values reads the 8-bit ones in their place.
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/strided_copy.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

Tensor as_signed(const Tensor& bytes) {
  return bytes.type() == ElementType::I8 ? bytes : with_other_sign(bytes);
}

Tensor per_channel(const Tensor& values, std::int64_t channels) {
  return broadcasted(values.reshaped({values.size()}), {channels});
}

std::int64_t channel_axis(const FusedConv& /*op*/) { return 0; }
std::int64_t channel_axis(const FusedMatMul& op) { return op.channel_axis(); }

template <class Layer>
struct AbsorbIntoLayer {
  Capture x, real_x, weights, scale, real_weights;
  Pattern pattern() const {
    return op_starting<Layer>(
        node_where(dequantizes, x).as(real_x),
        op_starting<DequantizeLinear>(constant(weights), constant(scale)).as(real_weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    Layer layer = *match.root().op().template as<Layer>();
    const Tensor& stored = *match[weights]->constant();
    const Tensor& scales = *match[scale]->constant();
    const auto& dequantize = match.op<DequantizeLinear>(real_weights);
    const Value* zero_point = match.node(real_weights).input(2);
    if (!kBytes.contains(stored.type()) || scales.type() != ElementType::F32 ||
        (zero_point != nullptr && zero_point->constant() == nullptr)) {
      return decline("its weights are not 8-bit with constant f32 scales");
    }
    const std::int64_t axis = channel_axis(layer);
    if (scales.size() != 1 &&
        (dequantize.block_size != 0 || normalize_axis(dequantize.axis, stored.rank()) != axis)) {
      return decline("its weights' scales are not per output channel");
    }
    const std::int64_t channels = stored.shape()[axis];
    const Tensor offsets = as_signed(zero_point != nullptr ? *zero_point->constant()
                                                           : Tensor::zeros(stored.type(), {}));

    std::vector<Value*> inputs = match.root().inputs();
    inputs.resize(std::max(inputs.size(), Layer::kFirstOperand));
    inputs[Layer::kData] = match[x];
    inputs[Layer::kWeights] =
        stored.type() == ElementType::I8 ? match[weights] : patch.constant(as_signed(stored));
    inputs[Layer::kWeightScale] = patch.constant(per_channel(scales, channels));
    if (std::ranges::count(offsets.values<std::int8_t>(), 0) != offsets.size()) {
      inputs[Layer::kWeightZeroPoint] = patch.constant(per_channel(offsets, channels));
    }
    layer.input = quantization_of(match.node(real_x));
    return patch.add(layer, inputs);
  }
};

struct AbsorbIntoPool {
  Capture x, real_x;
  Pattern pattern() const { return op<FusedPool>(node_where(dequantizes, x).as(real_x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    FusedPool pool = *match.root().op().as<FusedPool>();
    pool.input = quantization_of(match.node(real_x));
    return patch.add(pool, {match[x]});
  }
};

}  // namespace

Pass absorb_dequantization() {
  return rewrite_pass<AbsorbIntoLayer<FusedConv>, AbsorbIntoLayer<FusedMatMul>, AbsorbIntoPool>(
      "int8-layers", "Runs convolution, matrix products and pooling on quantized data in int8.");
}

}  // namespace ingot

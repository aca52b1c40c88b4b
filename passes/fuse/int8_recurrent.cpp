// A recurrent layer reads its int8 weights, and its data if that is quantized, as they are stored.
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/strided_copy.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/stored_weights.h"

namespace ingot {
namespace {

using enum RecurrentOptions::Input;

/// Where its rank is unknown, the fused node still broadcasts it as the Mul did.
bool takes_row_scales(const Value& value) {
  const std::optional<Dims>& shape = value.type.shape;
  return !shape || shape->empty() || shape->back() == 1;
}

struct AbsorbIntoRecurrent {
  Capture x, real_x, x_scale;
  Pattern pattern() const {
    const Pattern steps = node_where(dequantizes, x).as(real_x);
    return op_starting<RNN, GRU, LSTM>(
        steps | (steps * Pattern::value(takes_row_scales).as(x_scale)) | x,
        op_starting<DequantizeLinear>(), op_starting<DequantizeLinear>());
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.root();
    std::vector<Value*> inputs = node.inputs();
    inputs.resize(FusedRecurrent::kXScale + 1);
    for (const auto& [slot, scale_slot] :
         {std::pair(kW, FusedRecurrent::kWScale), std::pair(kR, FusedRecurrent::kRScale)}) {
      const std::optional<StoredWeights> stored = StoredWeights::of(*node.input(slot));
      if (!stored || stored->shape().size() != 3 || !stored->is_scaled_along(1) ||
          stored->zero_points()) {
        return decline("W and R must be symmetric 8-bit constants with f32 scales along axis 1");
      }
      inputs[slot] = patch.constant(stored->codes());
      inputs[scale_slot] = patch.constant(broadcasted(stored->scales(), {stored->shape()[1]}));
    }
    FusedRecurrent fused = *FusedRecurrent::of(node.op());
    if (match[real_x] != nullptr) fused.input = quantization_of(match.node(real_x));
    inputs[kX] = match[x];
    inputs[FusedRecurrent::kXScale] = match[x_scale];
    if (match[x_scale] != nullptr && node.input(kX)->sole_reader() == nullptr) {
      // The Mul stays for its other readers.
      patch.cover({&match.root()});
    }
    Value* result = patch.add(fused, inputs, node.output_count());
    for (std::size_t i = 1; i < node.output_count(); ++i) {
      patch.replace(node.output(i), result->producer()->output(i));
    }
    return result;
  }
};

}  // namespace

Pass quantize_recurrent_layers() {
  return rewrite_pass<AbsorbIntoRecurrent>(
      "int8-recurrent", "Lets LSTM, GRU and RNN read int8 weights and quantized data directly.");
}

}  // namespace ingot

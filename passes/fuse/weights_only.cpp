// Matrix products and lookups in f32 read their quantized weights as they are.
#include "ir/ops/fused/weights_only.h"

#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/strided_copy.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/stored_weights.h"

namespace ingot {
namespace {

Tensor two_to_a_byte(const Tensor& codes) {
  const std::int64_t depth = codes.shape()[1];
  Tensor packed = Tensor::uninitialized(ElementType::U8, {codes.shape()[0], ceil_divide(depth, 2)});
  auto next = packed.mutable_values<std::uint8_t>().begin();
  for (std::int64_t row = 0; row < codes.shape()[0]; ++row) {
    const auto from = codes.bits<std::uint8_t>().subspan(row * depth, depth);
    for (std::int64_t k = 0; k < depth; k += 2) {
      const unsigned second = k + 1 < depth ? from[k + 1] : 0;
      *next++ = (from[k] & 0xFU) | (second << 4U);
    }
  }
  return packed;
}

/// Puts a matrix with its rows along `row_axis` into a node's inputs. Nothing if its scales do not
/// fit the form.
std::optional<QuantizedRows> store_as_rows(const Value& matrix, std::int64_t row_axis, Patch& patch,
                                           std::vector<Value*>& inputs) {
  const std::optional<StoredWeights> stored = StoredWeights::of(matrix);
  if (!stored || stored->shape().size() != 2) return std::nullopt;
  QuantizedRows form{stored->bits(), stored->shape()[1 - row_axis]};
  if (stored->block_size() < form.depth) form.block_size = stored->block_size();
  const bool has_blocks = stored->block_size() > 0 && stored->axis() != row_axis &&
                          form.block_size % QuantizedRows::kBlockMultiple == 0;
  if (!has_blocks && !stored->is_scaled_along(row_axis)) return std::nullopt;

  const auto by_row = [&](const Tensor& values) {
    if (values.rank() == 2) return row_axis == 0 ? values : transposed(values, {1, 0});
    return broadcasted(values.reshaped({values.size(), 1}), {stored->shape()[row_axis], 1});
  };
  const Tensor codes = by_row(stored->codes());
  inputs.resize(std::max(inputs.size(), FusedLayer::kFirstOperand));
  inputs[FusedLayer::kWeights] = patch.constant(form.bits == 4 ? two_to_a_byte(codes) : codes);
  inputs[FusedLayer::kWeightScale] = patch.constant(by_row(stored->scales()));
  if (const std::optional<Tensor> zero_points = stored->zero_points()) {
    inputs[FusedLayer::kWeightZeroPoint] = patch.constant(by_row(*zero_points));
  }
  return form;
}

constexpr const char* kOtherForm =
    "its weights need up to 8 bits, and f32 scales for whole rows or for blocks along them whose "
    "size is a multiple of 8";

struct AbsorbIntoMatMul {
  Capture x, codes, weights;
  Pattern pattern() const {
    return op_starting<FusedMatMul>(x, op_starting<DequantizeLinear>(constant(codes)).as(weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const FusedMatMul& layer = *match.root().op().as<FusedMatMul>();
    std::vector<Value*> inputs = match.root().inputs();
    const auto form = store_as_rows(*match[weights], layer.channel_axis(), patch, inputs);
    if (!form) return decline(kOtherForm);
    return patch.add(FusedWeightsOnlyMatMul{*form, layer.epilogue}, inputs);
  }
};

struct AbsorbRounding {
  Capture x;
  Pattern pattern() const { return op_starting<FusedWeightsOnlyMatMul>(op<BlockRounding>(x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    FusedWeightsOnlyMatMul layer = *match.root().op().as<FusedWeightsOnlyMatMul>();
    if (layer.rounds_data ||
        !BlockRounding::suits(layer.weights.depth, layer.weights.block_length()))
      return decline();
    layer.rounds_data = true;
    std::vector<Value*> inputs = match.root().inputs();
    inputs[FusedLayer::kData] = match[x];
    return patch.add(layer, inputs);
  }
};

struct AbsorbIntoGather {
  Capture codes, table, indices;
  Pattern pattern() const {
    return op<Gather>(op_starting<DequantizeLinear>(constant(codes)).as(table), indices);
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::int64_t axis = match.root().op().as<Gather>()->axis;
    if (match[codes]->constant()->rank() != 2 || (axis != 0 && axis != -2)) {
      return decline("it does not take rows of a matrix");
    }
    std::vector inputs{match[indices]};
    const auto form = store_as_rows(*match[table], 0, patch, inputs);
    if (!form) return decline(kOtherForm);
    return patch.add(FusedEmbedding{*form}, inputs);
  }
};

}  // namespace

Pass keep_weights_quantized() {
  return rewrite_pass<AbsorbIntoMatMul, AbsorbRounding, AbsorbIntoGather>(
      "weights-only",
      "Lets matrix products and embedding lookups read int8 and int4 weights directly.");
}

}  // namespace ingot

// The lanes of products, convolutions, normalizations, recurrent layers and attention, whether they
// are ONNX's operators or fused ones.
#include <utility>

#include "importer/samples/rows/lanes.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/deform_conv.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/fused/fit_picture.h"
#include "ir/ops/fused/group_statistics.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/normalization.h"
#include "ir/ops/fused/padding.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/fused/rotary.h"
#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/linear/einsum.h"
#include "ir/ops/linear/einsum_equation.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/quantization/integer_sums.h"
#include "ir/ops/shape/depth_to_space.h"
#include "ir/ops/signal/fourier.h"
#include "ir/ops/vision/grid_sample.h"

namespace ingot::rows {
namespace {

using MaybeLanes = std::optional<NodeLanes>;

/// These inputs and the first output have a batch as their first axis.
NodeLanes batched(std::initializer_list<std::size_t> slots) {
  NodeLanes lanes{.outputs = {{{0}}}};
  for (const std::size_t slot : slots) lanes.inputs[slot] = {{0}};
  return lanes;
}

/// A layer that mixes the axes of its data from `first_mixed` on, and then has an epilogue.
NodeLanes fused_layer(const Operands& in, const Types& out, std::size_t first_operand,
                      std::int64_t first_mixed) {
  const std::int64_t rank = in.rank(0);
  NodeLanes lanes = aligned(in, out, first_operand, axis_range(first_mixed, rank), rank);
  lanes.inputs[0] = trailing(rank);
  return lanes;
}

MaybeLanes convolution_lanes(const Operator& op, const Operands& in, const Types& out) {
  if (pooling_of(op) != nullptr ||
      is_one_of<Conv, ConvTranspose, ConvInteger, QLinearConv, Col2Im, DepthToSpace, SpaceToDepth,
                GroupNormalization, InstanceNormalization, LRN, STFT>(op)) {
    return batched({0});
  }
  if (op.is<FusedGroupStatistics>()) return NodeLanes{{{0, {{0}}}}, {{{0}}, {{0}}}};
  if (op.is<GridSample>()) return batched({0, 1});
  // The data, the offsets and the mask.
  if (op.is<DeformConv>()) return batched({0, 2, 4});
  if (op.is<FusedPool>()) return fused_layer(in, out, FusedPool::kFirstOperand, 1);
  if (is_one_of<FusedConv, FusedConvTranspose>(op)) {
    return fused_layer(in, out, FusedLayer::kFirstOperand, 1);
  }
  return std::nullopt;
}

/// The lanes that `trailing` gives to the rows and columns of a product.
constexpr Lane kRows{1};
constexpr Lane kColumns{0};

/// NumPy's `matmul` of input 0 and input `right`. The other inputs broadcast with the result.
NodeLanes matmul(const Operands& in, const Types& out, std::size_t right) {
  NodeLanes lanes = aligned(in, out, 0, {}, 0);
  Lanes& a = lanes.inputs[0];
  Lanes& b = lanes.inputs[right];
  a.back() = {};
  b[std::max<std::size_t>(b.size(), 2) - 2] = {};
  if (a.size() == 1 || b.size() == 1) {
    Lanes& result = lanes.outputs[0] =
        trailing(std::max<std::int64_t>({2, in.rank(0), in.rank(right)}));
    std::erase_if(result, [&](const Lane& lane) {
      return (a.size() == 1 && lane.id == kRows.id) || (b.size() == 1 && lane.id == kColumns.id);
    });
  }
  return lanes;
}

/// A vector among the left matrix's `parameters` has an entry for each of its rows.
NodeLanes integer_matmul(const Operands& in, const Types& out, FactorSlots slots,
                         std::initializer_list<std::size_t> parameters) {
  NodeLanes lanes = matmul(in, out, slots.weights);
  for (const std::size_t slot : parameters) {
    if (in.has(slot) && in.rank(slot) == 1) lanes.inputs[slot] = {kRows};
  }
  return lanes;
}

MaybeLanes einsum_lanes(const Einsum& einsum, const Operands& in) {
  std::vector<Dims> shapes;
  for (std::size_t slot = 0; slot < in.size(); ++slot) shapes.push_back(in.dims(slot));
  const EinsumEquation equation(einsum.equation, shapes);
  NodeLanes lanes{.outputs = {{}}};
  for (const std::int64_t label : equation.output) lanes.outputs[0].push_back({label});
  for (std::size_t slot = 0; slot < in.size(); ++slot) {
    for (const std::int64_t label : equation.inputs[slot]) {
      // A diagonal depends on the index itself.
      if (std::ranges::count(equation.inputs[slot], label) > 1) return std::nullopt;
      lanes.inputs[slot].push_back({label});
    }
  }
  return lanes;
}

MaybeLanes product_lanes(const Operator& op, const Operands& in, const Types& out) {
  if (is_one_of<MatMul, FusedBatchMatMul>(op)) return matmul(in, out, 1);
  if (op.is<MatMulInteger>()) {
    return integer_matmul(in, out, kIntegerSlots, {kIntegerSlots.data_zero_point});
  }
  if (op.is<QLinearMatMul>()) {
    return integer_matmul(in, out, kQLinearSlots,
                          {kQLinearDataScale, kQLinearSlots.data_zero_point});
  }
  if (const auto* gemm = op.as<Gemm>()) {
    NodeLanes lanes = matmul(in, out, 1);
    if (gemm->trans_a) std::ranges::reverse(lanes.inputs[0]);
    if (gemm->trans_b) std::ranges::reverse(lanes.inputs[1]);
    return lanes;
  }
  if (is_one_of<FusedMatMul, FusedWeightsOnlyMatMul>(op)) {
    return fused_layer(in, out, FusedLayer::kFirstOperand, in.rank(0) - 1);
  }
  if (is_one_of<BlockRounding, FusedRotary>(op))
    return aligned(in, out, 0, {in.rank(0) - 1}, in.rank(0));
  if (op.is<FitPicture>()) return batched({0});
  if (op.is<FusedEmbedding>())
    return NodeLanes{{{0, trailing(in.rank(0))}}, {trailing(in.rank(0))}};
  if (const auto* einsum = op.as<Einsum>()) return einsum_lanes(*einsum, in);
  return std::nullopt;
}

MaybeLanes normalization_lanes(const Operator& op, const Operands& in, const Types& out) {
  if (const auto* batch = op.as<BatchNormalization>()) {
    if (batch->training_mode) return std::nullopt;
    Lanes lanes = trailing(in.rank(0));
    if (lanes.size() > 1) lanes[1] = {};
    return NodeLanes{{{0, lanes}}, {lanes}};
  }
  const bool has_residual = is_one_of<FusedLayerNormalization, FusedRMSNormalization>(op);
  if (!has_residual && !is_one_of<LayerNormalization, RMSNormalization, FusedRowQuantization>(op)) {
    return std::nullopt;
  }
  constexpr std::size_t kResidual = FusedLayerNormalization::kResidual;
  const std::int64_t rank =
      std::max(in.rank(0), has_residual && in.has(kResidual) ? in.rank(kResidual) : 0);
  return aligned(in, out, 0, axis_range(normalize_axis(integer_attribute(op, "axis"), rank), rank),
                 rank);
}

MaybeLanes recurrent_lanes(const Operator& op, const Operands& in, const Types& /*out*/) {
  const auto* fused = op.as<FusedRecurrent>();
  const std::optional<FusedRecurrent> layer = fused != nullptr ? *fused : FusedRecurrent::of(op);
  if (!layer) return std::nullopt;
  using enum RecurrentOptions::Input;
  const bool is_batch_first = layer->options.layout;
  // The lane that `trailing` gives to the batch of X.
  const Lane batch{is_batch_first ? 2 : 1};
  const Lanes state = is_batch_first ? Lanes{batch} : Lanes{{}, batch};
  NodeLanes lanes{
      {{kX, state}, {kLengths, {batch}}, {kInitialHidden, state}, {kInitialCell, state}},
      {is_batch_first ? state : Lanes{{}, {}, batch}, state, state}};
  if (in.has(FusedRecurrent::kXScale)) {
    lanes.inputs[FusedRecurrent::kXScale] = trailing(in.rank(FusedRecurrent::kXScale));
  }
  return lanes;
}

/// Of a tensor that holds heads, given the lanes of [batch, heads, sequence, size]. A stack of 0
/// `heads` is those of one batch item.
Lanes stored_lanes(HeadLayout layout, std::int64_t heads, const Lanes& split) {
  using enum HeadView::Axis;
  if (layout == HeadLayout::Split) return split;
  if (layout == HeadLayout::Joined) return {split[kBatch], split[kSequence]};
  if (layout == HeadLayout::SequenceFirst) return {split[kSequence], split[kBatch]};
  return {heads == 0 ? split[kHeads] : Lane{split[kBatch].id, heads}, split[kSequence]};
}

MaybeLanes attention_lanes(const Operator& op, const Operands& in, const Types& out) {
  using enum HeadView::Axis;
  using Attention = FusedAttention;
  const auto* attention = op.as<Attention>();
  if (attention == nullptr) return std::nullopt;
  NodeLanes lanes = aligned(in, out, Attention::kFirstOperand, {}, 0);
  // Those of the scores, with which the operands broadcast.
  Lanes queries = trailing(kSize + 1);
  queries[kSize] = {};
  if (attention->causal) queries[kSequence] = {};
  Lanes keys = queries;
  keys[kSequence] = {};
  for (const std::size_t slot : {Attention::kQuery, Attention::kKey, Attention::kValue}) {
    const HeadView& view = attention->views[slot];
    lanes.inputs[slot] =
        stored_lanes(view.layout, view.heads, slot == Attention::kQuery ? queries : keys);
  }
  lanes.inputs[Attention::kPastKey] = lanes.inputs[Attention::kPastValue] = keys;
  const Dims result = attention->head_dims(in, Attention::kQuery);
  const bool is_one_item = result[kBatch] == 1;
  if (!is_one_item && !result[kHeads].is_number()) return std::nullopt;
  const std::int64_t heads = is_one_item ? 0 : result[kHeads].number();
  // Heads that have no axis of their own have no lane, so they would pass for shared ones.
  const auto hides_heads = [](const HeadView& view) {
    return view.layout != HeadLayout::Split && view.heads != 0;
  };
  if (std::ranges::any_of(attention->views, hides_heads)) queries[kHeads] = {};
  lanes.outputs = {stored_lanes(attention->output_layout, heads, queries), keys, keys};
  return lanes;
}

MaybeLanes padding_lanes(const Operator& op, const Operands& in, const Types& /*out*/) {
  const auto* padding = op.as<FusedPadding>();
  if (padding == nullptr) return std::nullopt;
  NodeLanes lanes = batched({0});
  for (std::int64_t slot = 1; std::cmp_less(slot, in.size()); ++slot) {
    if (in.rank(slot) == (slot <= padding->masks ? 4 : 3)) lanes.inputs[slot] = {{0}};
  }
  return lanes;
}

}  // namespace

MaybeLanes layer_lanes(const Operator& op, const Operands& in, const Types& out) {
  for (const auto family : {convolution_lanes, product_lanes, normalization_lanes, recurrent_lanes,
                            attention_lanes, padding_lanes}) {
    if (MaybeLanes lanes = family(op, in, out)) return lanes;
  }
  return std::nullopt;
}

}  // namespace ingot::rows

// Finds the dynamic quantization of passes/quantize/row_scaling.h, and joins a quantization of
// either kind with the scale and shift per channel and the normalization before it.
#include "ir/ops/fused/row_quantization.h"

#include "ir/convert.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/reduction/reduce.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {
namespace {

using Op = FusedRowQuantization;

template <class T>
Node* producer_of(const Value* value) {
  Node* node = value->producer();
  return node != nullptr && node->op().is<T>() && node->output() == value ? node : nullptr;
}

std::optional<float> single_number(const Value* value) {
  const Tensor* tensor = value->constant();
  if (tensor == nullptr || tensor->size() != 1 || tensor->rank() > 1) return std::nullopt;
  return to_scalar<float>(*tensor);
}

/// The first of the axes that a reduction folds, counted from the end, if they reach to the end.
std::optional<std::int64_t> first_folded_axis(const Node& node) {
  const Operands in = node.operands();
  std::optional<Extents> axes = in.has(1) ? in.integers(1) : std::nullopt;
  if (!axes || axes->empty()) return std::nullopt;
  for (std::int64_t& axis : *axes) axis -= axis >= 0 && in.ranked(0) ? in.rank(0) : 0;
  std::ranges::sort(*axes);
  const auto count = std::ssize(*axes);
  for (std::int64_t i = 0; i < count; ++i) {
    if ((*axes)[i] != i - count) return std::nullopt;
  }
  return -count;
}

/// If the term is Reduce(data) / steps over whole rows, gives their first axis, and lists the nodes
/// that serve the term alone.
template <class Reduce>
std::optional<std::int64_t> read_term(const Value* term, const Value* data, std::int64_t steps,
                                      std::vector<Node*>& nodes) {
  Node* product = producer_of<Mul>(term);
  const Value* extreme = term;
  std::optional<float> factor = 1;
  if (product != nullptr) {
    const std::size_t slot = product->input(0)->constant() != nullptr ? 1 : 0;
    extreme = product->input(slot);
    factor = single_number(product->input(1 - slot));
  }
  Node* reduction = producer_of<Reduce>(extreme);
  if (steps == 0 || factor != 1 / static_cast<float>(steps) || reduction == nullptr ||
      reduction->input(0) != data || !reduction->op().as<Reduce>()->keepdims) {
    return std::nullopt;
  }
  for (Node* node : {product, reduction}) {
    if (node == nullptr) continue;
    if (node->output()->sole_reader() == nullptr) break;
    nodes.push_back(node);
  }
  return first_folded_axis(*reduction);
}

struct RecognizeRowScaling {
  Capture x, scale, steps;
  Pattern pattern() const {
    return node_where(quantizes, (x / op_starting<Max>().as(scale)).as(steps));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Quantization grid = *quantization_of(match.root());
    const std::int64_t above = UINT8_MAX - grid.zero_point;
    const std::int64_t below = -grid.zero_point;
    std::vector<Node*> nodes = match.nodes();
    std::optional<float> least;
    std::optional<std::int64_t> high;
    std::optional<std::int64_t> low;
    const std::vector<Value*>& terms = match.node(scale).inputs();
    for (const Value* term : terms) {
      if (!least) least = single_number(term);
      if (!high) high = read_term<ReduceMax>(term, match[x], above, nodes);
      if (!low) low = read_term<ReduceMin>(term, match[x], below, nodes);
    }
    if (terms.size() != (high && low ? 3 : 2)) return decline();
    if (grid.scale != 1 || !least || high.has_value() != (above != 0) ||
        low.has_value() != (below != 0) || (high && low && high != low)) {
      return decline();
    }
    const Op op{
        .axis = high ? *high : *low, .quantization = {*least, grid.zero_point}, .dynamic = true};
    if (!op.quantization.is_valid()) return decline();
    patch.cover(nodes);
    Value* codes = patch.add(op, {match[x]}, 2);
    Value* scales = codes->producer()->output(Op::kScales);
    scales->origin = match[scale]->origin;
    patch.replace(match[scale], scales);
    return codes;
  }
};

/// A quantization that is being extended upwards.
struct Quantizer {
  /// From a FusedRowQuantization without a normalization, or a QuantizeLinear.
  explicit Quantizer(Node& node) : inputs(Op::kSignature.inputs.most), nodes{&node} {
    const Op* fused = node.op().as<Op>();
    op = fused != nullptr ? *fused : Op{.quantization = *quantization_of(node)};
    std::copy_n(node.inputs().begin(), fused != nullptr ? node.inputs().size() : 1, inputs.begin());
  }

  /// The operand as a vector along the data's last axis, or null.
  static Value* vector_of(Value* operand, const Value* data, Patch& patch) {
    if (rank_of(data) < 1) return nullptr;
    const auto values = per_channel_values(operand, *data->type.shape, rank_of(data) - 1);
    return values ? patch.constant(to_f32_vector(*values)) : nullptr;
  }

  template <class Arithmetic>
  void absorb(std::size_t slot, Patch& patch) {
    Node* node = producer_of<Arithmetic>(inputs[Op::kData]);
    if (node == nullptr || node->output()->sole_reader() == nullptr) return;
    const std::size_t side = node->input(0)->constant() != nullptr ? 1 : 0;
    inputs[slot] = vector_of(node->input(1 - side), node->input(side), patch);
    if (inputs[slot] == nullptr) return;
    inputs[Op::kData] = node->input(side);
    nodes.push_back(node);
  }

  void absorb_affine(Patch& patch) {
    if (inputs[Op::kFactor] != nullptr) return;
    if (inputs[Op::kShift] == nullptr) absorb<Add>(Op::kShift, patch);
    absorb<Mul>(Op::kFactor, patch);
  }

  /// Gives the normalized value, or null if there is none to absorb.
  template <bool Centers>
  Value* absorb_normalization(Patch& patch) {
    Node* node = producer_of<TrailingNormalization<Centers>>(inputs[Op::kData]);
    if (node == nullptr || node->output_count() != 1) return nullptr;
    const auto& normalization = *node->op().as<TrailingNormalization<Centers>>();
    Value* data = node->input(0);
    Value* gain = vector_of(node->input(1), data, patch);
    Value* bias = vector_of(node->input(2), data, patch);
    if (data->type.element != ElementType::F32 || gain == nullptr ||
        (bias == nullptr && node->input(2) != nullptr) ||
        normalize_axis(normalization.axis, rank_of(data)) != rank_of(data) - 1) {
      return nullptr;
    }
    op.normalization = Centers ? RowNormalization::Layer : RowNormalization::Rms;
    op.epsilon = normalization.epsilon;
    inputs[Op::kData] = data;
    inputs[Op::kNormalizationScale] = gain;
    inputs[Op::kNormalizationBias] = bias;
    nodes.push_back(node);
    return node->output();
  }

  /// Replaces the nodes. `normalized` becomes an output too, unless it is null.
  Value* add(Patch& patch, Value* normalized = nullptr) const {
    patch.cover(nodes);
    const std::size_t count = op.normalized_output() + (normalized != nullptr ? 1 : 0);
    const Node& fresh = *patch.add(op, inputs, count)->producer();
    const auto replace = [&](Value* old, std::size_t output) {
      fresh.output(output)->origin = old->origin;
      patch.replace(old, fresh.output(output));
    };
    if (op.dynamic) replace(nodes[0]->output(Op::kScales), Op::kScales);
    if (normalized != nullptr) replace(normalized, op.normalized_output());
    return fresh.output();
  }

  Op op;
  std::vector<Value*> inputs;
  std::vector<Node*> nodes;
};

bool quantizes_plain_rows(const Node& node) {
  const Op* op = node.op().as<Op>();
  return op != nullptr && op->axis == -1 && op->normalization == RowNormalization::None;
}

struct AbsorbAffine {
  Pattern pattern() const { return node_where(quantizes_plain_rows); }
  static Rewrite rewrite(const Match& match, Patch& patch) {
    Quantizer quantizer(match.root());
    quantizer.absorb_affine(patch);
    return quantizer.nodes.size() > 1 ? quantizer.add(patch) : decline();
  }
};

struct AbsorbNormalization {
  Pattern pattern() const { return node_where(quantizes_plain_rows) | node_where(quantizes); }
  static Rewrite rewrite(const Match& match, Patch& patch) {
    Quantizer quantizer(match.root());
    quantizer.absorb_affine(patch);
    Value* normalized = quantizer.absorb_normalization<true>(patch);
    if (normalized == nullptr) normalized = quantizer.absorb_normalization<false>(patch);
    if (normalized == nullptr) return decline();
    return quantizer.add(patch, normalized->sole_reader() == nullptr ? normalized : nullptr);
  }
};

}  // namespace

Pass fuse_row_quantization() {
  return rewrite_pass<RecognizeRowScaling, AbsorbAffine>(
      "row-quantization",
      "Finds each row's range and codes in one sweep, with any scale and shift per channel.");
}

Pass fuse_normalized_quantization() {
  return rewrite_pass<AbsorbNormalization>("normalized-quantization",
                                           "Writes the f32 result of LayerNorm or RMSNorm and its "
                                           "static or dynamic codes in one sweep.");
}

}  // namespace ingot

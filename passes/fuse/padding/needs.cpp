#include "passes/fuse/padding/needs.h"

#include <ranges>

#include "ir/ops/elementwise/where.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/normalization.h"
#include "ir/ops/fused/padding.h"
#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/shape/expand.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/steps.h"
#include "passes/simplify/facts.h"

namespace ingot {
namespace {

template <class... Normalization>
bool normalizes_tokens(const Node& node) {
  const auto takes_one_token = [](const auto* op) {
    return op != nullptr && (op->axis == -1 || op->axis == 2) && op->epsilon > 0;
  };
  return (takes_one_token(node.op().as<Normalization>()) || ...);
}

/// Whether each token of the outputs comes from the same token of the inputs alone, and stays
/// finite if that is zero.
bool works_by_token(const Node& node) {
  const auto is_tame = [](const auto* op) {
    return op == nullptr || std::ranges::all_of(op->epilogue.steps, &EpilogueStep::suits_layers);
  };
  const Operator& op = node.op();
  if (!is_tame(op.as<FusedElementwise>()) || !is_tame(op.as<FusedLayerNormalization>()) ||
      !is_tame(op.as<FusedRMSNormalization>())) {
    return false;
  }
  return is_any_of<FusedMatMul, FusedElementwise, Add, Sub, Mul>(node) || is_activation(node) ||
         quantizes(node) || dequantizes(node) ||
         normalizes_tokens<LayerNormalization, RMSNormalization, FusedLayerNormalization,
                           FusedRMSNormalization, FusedRowQuantization>(node);
}

/// The mask with which attention ends, if it can hide the keys of padding from every query.
std::optional<TokenNeeds::Mask> last_mask_of(const Node& node) {
  const auto* op = node.op().as<FusedAttention>();
  if (op == nullptr || op->steps.empty() || op->causal || node.output_count() > 1)
    return std::nullopt;
  // An earlier mask could hide the other keys still more.
  const auto may_hide = [](const ScoreStep& it) {
    return it.is_boolean() || it.kind == ScoreStep::Kind::Add ||
           it.kind == ScoreStep::Kind::Subtract;
  };
  if (std::any_of(op->steps.begin(), op->steps.end() - 1, may_hide)) return std::nullopt;
  const ScoreStep& step = op->steps.back();
  Value* mask = node.input(node.inputs().size() - (op->hides_rows ? 2 : 1));
  if (step.kind == ScoreStep::Kind::Add) return {{mask}};
  if (!step.is_boolean() || !(step.fill <= FusedPadding::kHides)) return std::nullopt;
  return {{mask, step.kind == ScoreStep::Kind::Hide}};
}

class NeedsFinder {
 public:
  NeedsFinder(Graph& graph, Dims tokens)
      : graph_(graph),
        tokens_(std::move(tokens)),
        follows_layer_(graph.value_id_limit()),
        is_spared_(graph.value_id_limit()) {}

  SkippableTokens find() {
    for (const Node& node : graph_.nodes()) {
      const bool follows =
          is_any_of<FusedMatMul, FusedAttention>(node) || reads_any(node, follows_layer_);
      for (const Value* output : node.outputs()) follows_layer_[output->id()] = follows;
    }
    for (const Node& node : std::views::reverse(graph_.nodes())) {
      for (const Value* output : node.outputs()) {
        TokenNeeds unused;
        is_spared_[output->id()] = holds_tokens(output) && add_needs(*output, unused);
      }
    }
    SkippableTokens found;
    std::vector<bool> is_changed(graph_.value_id_limit());
    for (Node& node : graph_.nodes()) {
      const bool skips = can_skip(node) || add_closing_factor(node, found.needs);
      if (skips) found.nodes.push_back(&node);
      if (!skips && !reads_any(node, is_changed)) continue;
      // What is not spared has read the changed tokens in a way that its needs make harmless.
      for (const Value* output : node.outputs())
        is_changed[output->id()] = is_spared_[output->id()] && add_needs(*output, found.needs);
    }
    return found.needs.masks.empty() ? SkippableTokens() : found;
  }

 private:
  static bool reads_any(const Node& node, const std::vector<bool>& marked) {
    return std::ranges::any_of(
        node.inputs(), [&](const Value* input) { return input != nullptr && marked[input->id()]; });
  }

  bool holds_tokens(const Value* value) const {
    return rank_of(value) == 3 &&
           std::ranges::equal(std::span(*value->type.shape).first(2), tokens_);
  }

  bool gives_spared_tokens(const Node& node) const {
    return std::ranges::all_of(node.outputs(),
                               [&](const Value* output) { return is_spared_[output->id()]; });
  }

  bool can_skip(const Node& node) const {
    const auto* attention = node.op().as<FusedAttention>();
    return gives_spared_tokens(node) &&
           (attention != nullptr ? attention->output_layout == HeadLayout::Joined
                                 : node.op().is<FusedMatMul>() && holds_tokens(node.input(0)));
  }

  /// False if a reader may need all of the value's tokens.
  bool add_needs(const Value& value, TokenNeeds& needs) const {
    return !value.is_graph_output() &&
           std::ranges::all_of(value.uses(), [&](const Use& use) { return add_needs(use, needs); });
  }

  bool add_needs(const Use& use, TokenNeeds& needs) const {
    const Node& node = *use.node;
    if (node.op().has(Trait::ReadsShapeOnly)) return true;
    if (works_by_token(node) && gives_spared_tokens(node)) return true;
    if (add_closing_factor(node, needs)) return true;
    if (const auto* attention = node.op().as<FusedAttention>()) {
      if (use.slot > FusedAttention::kValue ||
          attention->views[use.slot].layout != HeadLayout::Joined)
        return false;
      return use.slot == FusedAttention::kQuery ? can_skip(node) : add_mask(node, needs);
    }
    return (use.slot == 0 && add_positions(node, needs)) || add_factor(use, needs);
  }

  bool add_mask(const Node& attention, TokenNeeds& needs) const {
    const std::optional<TokenNeeds::Mask> mask = last_mask_of(attention);
    if (!mask || follows_layer_[mask->value->id()] || rank_of(mask->value) < 0) return false;
    if (std::ranges::count(needs.masks, *mask) == 0) needs.masks.push_back(*mask);
    return true;
  }

  static bool add_positions(const Node& node, TokenNeeds& needs) {
    constexpr std::int64_t kMostPositions = 64;
    if (const auto* gather = node.op().as<Gather>()) {
      const std::optional<Extents> indices = node.operands().integers(1);
      if (normalize_axis(gather->axis, 3) != 1 || !indices) return false;
      needs.kept.insert(indices->begin(), indices->end());
      return true;
    }
    for (const AxisSlice& slice : constant_slices(node).value_or(std::vector<AxisSlice>())) {
      if (slice.axis != 1 || slice.step < 0 || slice.start < 0 || slice.end < 0 ||
          slice.end > kMostPositions) {
        continue;
      }
      for (std::int64_t position = slice.start; position < slice.end; ++position)
        needs.kept.insert(position);
      return true;
    }
    return false;
  }

  /// For a node that gives the same for any finite token, where another input is zero.
  bool add_factor(const Use& use, TokenNeeds& needs) const {
    const Node& node = *use.node;
    const auto* sweep = node.op().as<FusedElementwise>();
    const bool multiplies =
        sweep != nullptr ? !sweep->input && !sweep->epilogue.steps.empty() && use.slot < 2 &&
                               sweep->epilogue.steps[0].kind == EpilogueStep::Kind::Multiply &&
                               !sweep->epilogue.steps[0].operand
                         : node.op().is<Mul>();
    if (!multiplies && !(node.op().is<Where>() && use.slot == 1)) return false;
    return add_factor(node, node.input(multiplies ? 1 - use.slot : 0), needs);
  }

  /// For a product whose epilogue ends by masking its rows.
  bool add_closing_factor(const Node& node, TokenNeeds& needs) const {
    const auto* op = node.op().as<FusedMatMul>();
    if (op == nullptr || op->epilogue.output || op->epilogue.steps.empty()) return false;
    const EpilogueStep& last = op->epilogue.steps.back();
    return last.kind == EpilogueStep::Kind::Multiply && !last.operand &&
           holds_tokens(node.input(0)) && add_factor(node, node.inputs().back(), needs);
  }

  bool add_factor(const Node& node, Value* factor, TokenNeeds& needs) const {
    // Both keep a zero a zero.
    while (factor->producer() != nullptr && is_any_of<Cast, Expand>(*factor->producer()))
      factor = factor->producer()->input(0);
    if (follows_layer_[factor->id()] || rank_of(factor) < 2 || rank_of(factor) > 3 ||
        rank_of(node.output()) != 3) {
      return false;
    }
    if (std::ranges::count(needs.factors, factor) == 0) needs.factors.push_back(factor);
    return true;
  }

  Graph& graph_;
  Dims tokens_;  ///< The batch and the sequence.
  /// By value. The padding must be known before the first layer runs.
  std::vector<bool> follows_layer_;
  /// By value: it holds tokens, and no reader needs those of padding.
  std::vector<bool> is_spared_;
};

}  // namespace

SkippableTokens find_skippable_tokens(Graph& graph) {
  for (const Node& node : graph.nodes()) {
    const std::optional<TokenNeeds::Mask> mask = last_mask_of(node);
    if (!mask || mask->value->constant() != nullptr ||
        node.op().as<FusedAttention>()->views[FusedAttention::kKey].layout != HeadLayout::Joined) {
      continue;
    }
    const Dims& keys = *node.input(FusedAttention::kKey)->type.shape;
    return NeedsFinder(graph, {keys[0], keys[1]}).find();
  }
  return {};
}

}  // namespace ingot

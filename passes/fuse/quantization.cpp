// Moves each QuantizeLinear up to the node that computes its values, and folds it in there.
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/pool.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/steps.h"

namespace ingot {
namespace {

/// Only selects elements, or takes their maximum: quantizing first gives the same result.
bool commutes_with_quantization(const Node& node) {
  if (const auto* pool = node.op().as<FusedPool>()) {
    return pool->pooling.kind == PoolKind::Max && pool->epilogue.empty() && !pool->input;
  }
  return node.op().has(Trait::SelectsElements) && node.output_count() == 1 &&
         node.input(0)->type.is_tensor();
}

/// Whether quantizing this value would end up inside a node, or meet values that are u8 already.
bool absorbs_quantization(const Value* value, int depth = 0) {
  constexpr int kMaxDepth = 16;
  const Node* producer = value->producer();
  if (producer == nullptr || depth > kMaxDepth) return false;
  if (dequantizes(*producer)) return true;
  if (value->sole_reader() == nullptr) return false;
  if (!commutes_with_quantization(*producer)) return has_open_epilogue(*producer);
  return std::ranges::any_of(producer->data_inputs(), [&](const Value* input) {
    return absorbs_quantization(input, depth + 1);
  });
}

struct HoistQuantize {
  Capture real;
  Pattern pattern() const {
    return node_where(quantizes, node_where(commutes_with_quantization).as(real));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (!absorbs_quantization(match[real])) return decline();
    const Quantization quantization = *quantization_of(match.root());
    const Node& node = match.node(real);
    std::vector<Value*> inputs = node.inputs();
    for (std::size_t i = 0; i < node.data_inputs().size(); ++i) {
      inputs[i] = add_quantize(patch, inputs[i], quantization);
    }
    if (!node.op().is<FusedPool>()) return patch.add(node.op(), inputs);
    FusedPool pool = *node.op().as<FusedPool>();
    pool.input = pool.epilogue.output = quantization;
    return patch.add(pool, inputs);
  }
};

struct CancelRoundTrip {
  Capture x, real;
  Pattern pattern() const { return node_where(quantizes, node_where(dequantizes, x).as(real)); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const {
    return quantization_of(match.root()) == quantization_of(match.node(real)) ? match[x]
                                                                              : decline();
  }
};

struct AbsorbQuantize {
  Capture producer;
  Pattern pattern() const {
    return node_where(quantizes, node_where(has_open_epilogue).as(producer));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return extend_epilogue(patch, match.node(producer), {.output = quantization_of(match.root())});
  }
};

struct AbsorbIntoAttention {
  Capture result;
  Pattern pattern() const {
    return node_where(quantizes, op_starting<FusedAttention>().as(result));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.node(result);
    if (node.output_count() > 1) return decline();
    FusedAttention attention = match.op<FusedAttention>(result);
    attention.output = quantization_of(match.root());
    return patch.add(attention, node.inputs());
  }
};

struct SweepRequantize {
  Capture x, real;
  Pattern pattern() const { return node_where(quantizes, node_where(dequantizes, x).as(real)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return patch.add(FusedElementwise{quantization_of(match.node(real)),
                                      {.output = quantization_of(match.root())}},
                     {match[x]});
  }
};

/// A lone elementwise node, such as the smoothing of attention's result, shares the sweep.
struct SweepStepAndQuantize {
  Capture x, real;
  Pattern pattern() const { return node_where(quantizes, step_on(x).as(real)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<OperandStep> step = read_step(match.node(real), match[x]);
    if (!step || match[real]->sole_reader() == nullptr || enlarges(step->operand, match[x]))
      return decline();
    return patch.add(FusedElementwise{.epilogue = {{step->step}, quantization_of(match.root())}},
                     {match[x], step->operand});
  }
};

struct SweepQuantize {
  Capture x;
  Pattern pattern() const { return node_where(quantizes, x); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return patch.add(FusedElementwise{.epilogue = {.output = quantization_of(match.root())}},
                     {match[x]});
  }
};

}  // namespace

Pass hoist_quantization() {
  return rewrite_pass<CancelRoundTrip, HoistQuantize>(
      "int8-data-movement", "Keeps data in int8 through max pooling, Concat, reshapes and slices.");
}

Pass absorb_quantization() {
  return rewrite_pass<AbsorbQuantize, AbsorbIntoAttention>(
      "fuse-quantize", "Folds quantization into the node that produces the values.");
}

Pass sweep_conversions() {
  return rewrite_pass<SweepRequantize, SweepStepAndQuantize, SweepQuantize>(
      "int8-conversions",
      "Turns the remaining quantizations and changes of scale into one sweep each.");
}

}  // namespace ingot

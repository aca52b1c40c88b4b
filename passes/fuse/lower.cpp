// Turns f32 convolutions, matrix products with weights and poolings into fused nodes with nothing
// fused yet.
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/group_statistics.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {
namespace {

Pattern floats(const Capture& capture) {
  return Pattern::value([](const Value& value) { return value.type.element == ElementType::F32; })
      .as(capture);
}

/// A constant matrix, plain or quantized.
bool is_weight_matrix(const Value& value) {
  const Node* producer = value.producer();
  const bool is_quantized = producer != nullptr && producer->op().is<DequantizeLinear>();
  const Tensor* stored = (is_quantized ? producer->input(0) : &value)->constant();
  return stored != nullptr && stored->rank() == 2;
}

struct LowerConv {
  Capture x;
  Pattern pattern() const { return op_starting<Conv>(floats(x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return patch.add(FusedConv{.conv = *match.root().op().as<Conv>()}, match.root().inputs());
  }
};

struct LowerConvTranspose {
  Capture x;
  Pattern pattern() const { return op_starting<ConvTranspose>(floats(x)); }
  static Rewrite rewrite(const Match& match, Patch& patch) {
    return patch.add(FusedConvTranspose{*match.root().op().as<ConvTranspose>()},
                     match.root().inputs());
  }
};

struct LowerMatMul {
  Capture x;
  Pattern pattern() const { return op<MatMul>(floats(x), Pattern::value(is_weight_matrix)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return patch.add(FusedMatMul{}, match.root().inputs());
  }
};

struct LowerGemm {
  Capture x, weights;
  Pattern pattern() const {
    return op_starting<Gemm>(floats(x), Pattern::value(is_weight_matrix).as(weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Gemm& gemm = *match.root().op().as<Gemm>();
    const std::optional<Dims>& shape = match.root().output()->type.shape;
    if (gemm.trans_a || !shape) return decline("its data is transposed or of unknown rank");
    FusedMatMul fused{.transposed_weights = gemm.trans_b};
    std::vector<Value*> inputs{match[x], match[weights]};
    std::vector<EpilogueStep>& steps = fused.epilogue.steps;
    if (gemm.alpha != 1) steps.push_back({.activation = {Activation::Kind::Linear, gemm.alpha}});
    Value* addend = match.root().input(2);
    if (addend == nullptr || gemm.beta == 0) return patch.add(fused, inputs);

    if (auto bias = per_channel_values(addend, *shape, 1)) {
      for (double& value : *bias) value *= gemm.beta;
      addend = patch.constant(to_f32_vector(*bias));
      if (steps.empty()) return patch.add(fused, {match[x], match[weights], addend});
    } else if (gemm.beta != 1) {
      addend = patch.add_helper(Mul{}, {addend, patch.constant(Tensor::scalar(gemm.beta))},
                                &match.root());
    }
    steps.push_back({EpilogueStep::Kind::Add});
    inputs.resize(FusedLayer::kFirstOperand);
    inputs.push_back(addend);
    return patch.add(fused, inputs);
  }
};

struct LowerPool {
  Capture x;
  Pattern pattern() const {
    return op<MaxPool, AveragePool, GlobalMaxPool, GlobalAveragePool>(floats(x));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return patch.add(FusedPool{*pooling_of(match.root().op())}, {match[x]});
  }
};

/// The largest code is the same under any quantization, so the simplest stands in for the real one.
struct LowerByteMaxPool {
  Capture x;
  Pattern pattern() const { return op<MaxPool>(x); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (match[x]->type.element != ElementType::U8) return decline();
    FusedPool pool{*pooling_of(match.root().op())};
    pool.input = pool.epilogue.output = Quantization{};
    return patch.add(pool, {match[x]});
  }
};

/// One that no layer absorbed becomes a sweep, which works in any layout and takes an activation.
struct LowerBatchNormalization {
  Capture x;
  Pattern pattern() const { return op_starting<BatchNormalization>(floats(x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<ChannelAffine> affine = channel_affine(match.root(), match[x], 1);
    if (!affine) return decline();
    Extents shape(match[x]->type.shape->size() - 1, 1);
    shape[0] = std::ssize(affine->scale);
    const FusedElementwise sweep{
        .epilogue = {{{EpilogueStep::Kind::Multiply}, {EpilogueStep::Kind::Add}}}};
    return patch.add(sweep, {match[x], patch.constant(to_f32_vector(affine->scale).reshaped(shape)),
                             patch.constant(to_f32_vector(affine->shift).reshaped(shape))});
  }
};

/// Behind a convolution, the parts of a normalization can stay channels-last, and its sweep takes
/// an activation.
struct LowerGroupNormalization {
  Capture x, scale, bias;
  Pattern pattern() const {
    return op<GroupNormalization, InstanceNormalization>(floats(x), constant(scale),
                                                         constant(bias));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node* source = match[x]->producer();
    while (source != nullptr && source->op().has(Trait::Elementwise))
      source = source->input(0)->producer();
    const Tensor& shifts = *match[bias]->constant();
    if (source == nullptr || !is_any_of<FusedConv, FusedConvTranspose>(*source) ||
        rank_of(match[x]) < 3 || (*match[x]->type.shape)[1] != shifts.size()) {
      return decline();
    }
    const auto* grouped = match.root().op().as<GroupNormalization>();
    const FusedGroupStatistics op =
        grouped != nullptr
            ? FusedGroupStatistics{grouped->num_groups, grouped->epsilon}
            : FusedGroupStatistics{shifts.size(),
                                   match.root().op().as<InstanceNormalization>()->epsilon};
    const Node& statistics = *patch.add(op, {match[x], match[scale]}, 2)->producer();
    Extents shape(rank_of(match[x]) - 1, 1);
    shape[0] = shifts.size();
    using enum EpilogueStep::Kind;
    return patch.add(FusedElementwise{.epilogue = {{{Add}, {Multiply}, {Add}}}},
                     {match[x], statistics.output(0), statistics.output(1),
                      patch.constant(shifts.reshaped(shape))});
  }
};

}  // namespace

Pass lower_layers() {
  return rewrite_pass<LowerConv, LowerConvTranspose, LowerMatMul, LowerGemm, LowerPool,
                      LowerByteMaxPool, LowerBatchNormalization, LowerGroupNormalization>(
      "lower-layers",
      "Turns convolutions, Gemm, MatMul, pooling and normalizations into nodes that can fuse.");
}

}  // namespace ingot

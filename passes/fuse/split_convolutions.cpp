// A convolution whose channels are split becomes one for each part. Nothing is then copied, and
// each can write its part where, and in the form that, its readers want it.
#include "ir/ops/fused/layers.h"
#include "ir/ops/shape/concat.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

struct SplitConvolution {
  Capture whole;
  Pattern pattern() const { return op_starting<Split>(op_starting<FusedConv>().as(whole)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& split = match.root();
    const Node& layer = match.node(whole);
    const auto& op = match.op<FusedConv>(whole);
    const auto is_known = [](const Value* input) { return input == nullptr || input->constant(); };
    const auto fills_vectors = [](const Value* part) {
      constexpr std::int64_t kWidestVector = 16;
      const Dim size = rank_of(part) >= 3 ? (*part->type.shape)[1] : Dim();
      return differ(size, 0) && size.number() % kWidestVector == 0;
    };
    if (op.conv.group != 1 || op.channels_last || op.epilogue.operand_count() > 0 ||
        match[whole]->sole_reader() == nullptr ||
        !std::ranges::all_of(split.outputs(), fills_vectors) ||
        normalize_axis(split.op().as<Split>()->axis, rank_of(split.output())) != 1 ||
        !std::ranges::all_of(std::span(layer.inputs()).subspan(1), is_known)) {
      return decline();
    }
    std::vector<Value*> parts;
    std::int64_t first = 0;
    for (Value* part : split.outputs()) {
      const std::int64_t count = (*part->type.shape)[1].number();
      std::vector<Value*> inputs = layer.inputs();
      for (Value*& input : std::span(inputs).subspan(1)) {
        if (input != nullptr) input = patch.constant(input->constant()->rows(first, count).clone());
      }
      parts.push_back(patch.add(op, inputs));
      if (first > 0) patch.replace(part, parts.back());
      first += count;
    }
    return parts.front();
  }
};

}  // namespace

Pass split_convolutions() {
  return rewrite_pass<SplitConvolution>(
      "split-convolutions", "Computes each part of a Split with a convolution of its own.");
}

}  // namespace ingot

// Tokens [batch, pixels, channels] are a channels-last picture already. A model turns them into
// ONNX's pictures by a Transpose and a Reshape. With those two swapped, the Transpose stands next
// to the picture, where the layout cancels it.
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/simplify/linear_layers.h"
#include "passes/simplify/transpose_regions.h"

namespace ingot {
namespace {

/// Whether a Reshape changes only the axes after batch and channels.
bool regroups_pixels(const Node& reshape) {
  const Value* from = reshape.input(0);
  const Value* to = reshape.output();
  return rank_of(from) >= 3 && rank_of(to) >= 3 && (*from->type.shape)[0] == (*to->type.shape)[0] &&
         differ((*from->type.shape)[1], 0) && (*from->type.shape)[1] == (*to->type.shape)[1];
}

/// The same Reshape for channels-last data. A size that it copies moves along with its axis.
Value* add_channels_last_reshape(const Node& reshape, Value* data, Patch& patch) {
  const Dims& shape = *reshape.output()->type.shape;
  Extents positions = to_channels_last(std::ssize(shape));
  positions.back() = std::ssize(shape);
  return patch.add_helper(
      reshape.op(), {data, rearranged_list(patch, reshape.input(1), positions, shape[1].number())},
      &reshape);
}

struct TokensToPicture {
  Capture columns;
  Pattern pattern() const { return op_starting<Reshape>(result_of<Transpose>(columns)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& transpose = match.node(columns);
    const std::int64_t rank = rank_of(match.root().output());
    if (transposition_of(&transpose) != to_channels_first(3) || rank <= 3 ||
        !regroups_pixels(match.root())) {
      return decline();
    }
    return patch.add_helper(Transpose{to_channels_first(rank)},
                            {add_channels_last_reshape(match.root(), transpose.input(0), patch)},
                            &transpose);
  }
};

struct PictureToTokens {
  Capture columns;
  Pattern pattern() const { return op<Transpose>(result_of<Reshape>(columns)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& reshape = match.node(columns);
    const std::int64_t rank = rank_of(reshape.input(0));
    if (transposition_of(&match.root()) != to_channels_last(3) || rank <= 3 ||
        !regroups_pixels(reshape)) {
      return decline();
    }
    Value* picture =
        patch.add_helper(Transpose{to_channels_last(rank)}, {reshape.input(0)}, &match.root());
    return add_channels_last_reshape(reshape, picture, patch);
  }
};

}  // namespace

Pass join_tokens_and_pictures() {
  return rewrite_pass<TokensToPicture, PictureToTokens>(
      "tokens-and-pictures", "Reads tokens as a channels-last picture, and the reverse.");
}

}  // namespace ingot

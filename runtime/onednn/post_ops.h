// An epilogue's steps as oneDNN post-ops.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "runtime/onednn/primitive.h"

namespace ingot::onednn {

struct PostOps {
  dnnl::post_ops list;
  /// Pairs of a primitive's argument and the node's input that it reads.
  std::vector<std::pair<int, std::size_t>> operands;
  /// The input that has to be in the output's memory when the primitive starts.
  std::optional<std::size_t> accumulated;
};

/// Describes a node's input to the primitive, or gives nothing if its broadcasting cannot be.
using OperandDescriber = std::function<std::optional<Desc>(std::size_t slot)>;

/// Nothing if oneDNN cannot compute the steps, or would lose a NaN. The output's quantization is
/// left to the caller.
/// With `accumulate`, a leading Add of a tensor like the output becomes the faster sum post-op.
std::optional<PostOps> to_post_ops(const Epilogue& epilogue, const KernelRequest& request,
                                   std::size_t first_operand, bool accumulate,
                                   const OperandDescriber& describe);

}  // namespace ingot::onednn

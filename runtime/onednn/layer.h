// What convolution and matrix product share: packed weights, int8 scales and the epilogue.
#pragma once

#include "ir/ops/fused/layers.h"
#include "ir/partial_sums.h"
#include "runtime/onednn/post_ops.h"

namespace ingot::onednn {

/// A layer whose node has its inputs in FusedLayer's slots.
struct LayerProblem {
  std::optional<Quantization> input;
  Epilogue epilogue;
  std::size_t first_operand = FusedLayer::kFirstOperand;
  bool has_bias = false;

  /// The data and the weights as they are stored, in the primitive's dimensions.
  Desc data;
  Desc weights;
  /// The result as the primitive sees it, for `plain_desc`.
  Extents result_shape;
  bool channels_last = false;
  OperandDescriber describe_operand;

  /// Only in int8: the axes of `weights` that have a scale each, and the order of the sums, which
  /// is absent for a depthwise convolution because that adds no pairs.
  int scale_mask = 0;
  std::optional<WeightLayout> pair_layout;

  /// Gives an empty descriptor if oneDNN refuses.
  std::function<dnnl::primitive_desc(const Desc& data, const Desc& weights, const Desc& result,
                                     const dnnl::primitive_attr& attributes)>
      describe;
};

/// Null unless oneDNN has an optimized implementation whose int8 sums are exact for these weights.
std::unique_ptr<Kernel> prepare_layer(const LayerProblem& problem, const KernelRequest& request);

}  // namespace ingot::onednn

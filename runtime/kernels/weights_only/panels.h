// A node's quantized weights in the panels of loops.h. They take as many bits as in the file.
#pragma once

#include "ir/ops/fused/weights_only.h"
#include "runtime/kernels/kernel.h"
#include "runtime/kernels/weights_only/loops.h"

namespace ingot::weights_only {

class CodePanels {
 public:
  /// The codes, scales and zero points must be constant.
  CodePanels(const QuantizedRows& form, const KernelRequest& request);

  bool has_zero_points() const { return zero_points_ != nullptr; }
  CodePanel operator[](std::int64_t panel) const;

 private:
  QuantizedRows form_;
  std::shared_ptr<const Tensor> words_;
  std::shared_ptr<const Tensor> scales_;
  std::shared_ptr<const Tensor> zero_points_;
};

}  // namespace ingot::weights_only

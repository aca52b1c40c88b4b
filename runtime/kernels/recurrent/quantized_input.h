// X * W of a FusedRecurrent with u8 X, for all steps at once. The kernels for matrix products do
// the work.
#pragma once

#include "ir/ops/fused/recurrent.h"
#include "runtime/kernels/inner_kernel.h"

namespace ingot {

/// One direction's product. Each gate's columns are filled up to `width`.
class QuantizedInputProduct {
 public:
  /// Whether X has one factor at most for each row.
  static bool suits(const KernelRequest& request);

  /// `bias` is filled up alike. It is null unless it is the same in every run.
  QuantizedInputProduct(const KernelRequest& request, std::int64_t direction, std::int64_t width,
                        const float* bias);

  std::size_t scratch_bytes() const { return product_->scratch_bytes(); }
  void run(Inputs in, const float* bias, float* result, std::byte* scratch);

 private:
  std::shared_ptr<const Tensor> codes_;
  std::shared_ptr<const Tensor> scales_;
  std::optional<InnerKernel> product_;
  /// Where the product reads the bias, if that is not a constant.
  std::optional<std::size_t> bias_slot_;
};

}  // namespace ingot

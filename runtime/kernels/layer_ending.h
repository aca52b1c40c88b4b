// All that a fused layer does to its sums: scales, bias and epilogue.
#pragma once

#include "ir/ops/fused/layers.h"
#include "runtime/kernels/kernel.h"
#include "runtime/product/finish.h"

namespace ingot {

class LayerEnding {
 public:
  /// For a node with a FusedLayer's inputs, whose result is `channels` wide and has the output's
  /// size. `sum_scale` is set if the weights' scales apply to the sums, and multiplies them.
  /// Declines what a Finish does.
  static std::optional<LayerEnding> of(Epilogue epilogue, const KernelRequest& request,
                                       std::int64_t channels, std::optional<float> sum_scale);

  /// Call it in each run, before anything below.
  void bind(Inputs in);

  /// What float sums start from. Null if the bias is in the scaling.
  const float* start() const { return sum_scale_ ? nullptr : bias_.bits<float>().data(); }
  const gemm::Scaling& scaling() const { return scaling_; }
  const gemm::Finish& finish() const { return finish_; }
  gemm::Place place_in(std::byte* output) const {
    return {output, pitch_ * finish_.element_bytes()};
  }

  /// As in Kernel.
  std::optional<std::size_t> reusable_input() const {
    return pitch_ == channels_ ? finish_.reusable_input() : std::nullopt;
  }
  void spread_rows(std::int64_t pitch) { pitch_ = pitch; }

 private:
  void read_columns(const Tensor* bias, const Tensor* scales);

  std::int64_t channels_ = 0;
  std::int64_t pitch_ = 0;
  std::optional<float> sum_scale_;
  std::size_t bias_slot_ = FusedLayer::kBias;
  std::optional<std::size_t> row_scales_slot_;
  bool has_constant_columns_ = false;
  Tensor bias_;
  Tensor scales_;
  gemm::Scaling scaling_;
  gemm::Finish finish_;
};

}  // namespace ingot

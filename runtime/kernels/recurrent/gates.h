// A recurrent layer's weights and vectors, with each gate filled up with zeros to whole vectors.
// Constants are packed once, and other inputs in each run.
#pragma once

#include "runtime/kernels/kernel.h"
#include "runtime/product/driver.h"

namespace ingot {

/// From [gates * hidden, depth] to [gates * whole_vectors(hidden), depth].
Tensor with_filled_gates(const Tensor& rows, std::int64_t gates);

/// Biases or peepholes. An omitted input is zero.
class GateVectors {
 public:
  GateVectors(const KernelRequest& request, std::size_t slot, std::int64_t gates,
              std::int64_t hidden);

  void refresh(Inputs in);
  const float* gate(std::int64_t index) const {
    return values_.bits<float>().data() + (index * width_);
  }

 private:
  void read(const Tensor& source);

  std::optional<std::size_t> varying_slot_;
  std::int64_t hidden_;
  std::int64_t width_;
  Tensor values_;
};

/// Some gates of W or R in one direction.
class GateWeights {
 public:
  struct Source {
    std::size_t slot;
    /// Of the weights' scales, if they are quantized.
    std::size_t scale_slot;
    std::int64_t direction;
    IndexRange gates;
    std::int64_t hidden;
  };

  GateWeights(const KernelRequest& request, const Source& source);

  void refresh(Inputs in);

  /// result = rows * weights + bias. The last two are for gate 0.
  gemm::Product product(Strided<const float> rows, std::int64_t count, const float* bias,
                        Strided<float> result) const;

  /// Null before the first run if they vary.
  const gemm::Weights* weights() const { return weights_.get(); }

 private:
  gemm::Weights pack(const Tensor& all, const Tensor* scales) const;

  Source source_;
  gemm::Run run_;
  std::int64_t first_column_;
  bool varies_;
  std::shared_ptr<const gemm::Weights> weights_;
};

}  // namespace ingot

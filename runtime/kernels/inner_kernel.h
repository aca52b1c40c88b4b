// Lets a kernel hand part of its work to whichever kernel is best for another node.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

class InnerKernel {
 public:
  /// Stands for an input that each run provides through `feed`.
  static Tensor fed(ElementType type, Extents shape) {
    return Tensor::wrap(type, std::move(shape), nullptr);
  }

  /// For an operator with one output. The inputs are constants, `fed`, or omitted as a default
  /// Tensor.
  InnerKernel(const Operator& op, const std::vector<Tensor>& inputs, WeightCache& weights);

  std::string name() const { return kernel_->name(); }
  const Tensor& result() const { return result_.tensor(); }

  /// A multiple of kTensorAlignment.
  std::size_t scratch_bytes() const;

  void feed(std::size_t slot, const void* data);
  void run(void* result, std::byte* scratch);

 private:
  std::vector<Datum> inputs_;
  std::vector<const Datum*> sources_;
  Datum result_;
  std::unique_ptr<Kernel> kernel_;
};

}  // namespace ingot

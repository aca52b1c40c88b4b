// Applies an epilogue in one pass over memory, in blocks that stay in the first-level cache.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "runtime/kernels/elementwise/loops.h"
#include "runtime/kernels/kernel.h"

namespace ingot {

/// Reads blocks of an input as it is broadcast to an output.
class BroadcastReader {
 public:
  BroadcastReader(const Extents& input, const Extents& output);

  /// The f32 values for the output's elements [start, start + count): in the tensor if they lie
  /// there like that, and otherwise in `buffer`.
  const float* read(const Tensor& tensor, const std::optional<Quantization>& quantization,
                    std::int64_t start, std::int64_t count, float* buffer) const;

 private:
  BroadcastLoop walk_;
  std::int64_t period_;  ///< The values repeat after this many elements.
};

class EpilogueSweep {
 public:
  /// For the operands of `request` from `first_operand` on, and its output 0.
  EpilogueSweep(Epilogue epilogue, const KernelRequest& request, std::size_t first_operand);

  /// For an epilogue without operands, on a result of this shape.
  EpilogueSweep(Epilogue epilogue, const Extents& shape);

  /// Fills `target` from `source`, which has the output's shape: f32, or u8 with a quantization.
  /// The two may be the same memory if their types are. Uses the threads.
  void run(const void* source, const std::optional<Quantization>& quantization, Inputs in,
           void* target) const;

  /// The same for the output's elements [start, start + count) alone, on the calling thread.
  /// `values` holds just those, while `target` is the whole output.
  void run_range(const float* values, std::int64_t start, std::int64_t count, Inputs in,
                 void* target) const;

 private:
  Epilogue epilogue_;
  std::int64_t size_;
  std::size_t first_operand_ = 0;
  std::vector<BroadcastReader> operands_;
  std::vector<elementwise::Loop> loops_;  ///< One for each step, and null for an activation.
};

/// A FusedElementwise that starts by scaling or shifting each column.
std::unique_ptr<Kernel> prepare_row_sweep(const KernelRequest& request);

/// FusedElementwise, and the operators that are an Activation.
std::unique_ptr<Kernel> prepare_sweep(const KernelRequest& request);

}  // namespace ingot

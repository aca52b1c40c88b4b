// The exact sums of one node's convolution or matrix product, whatever the layout of its inputs.
// Constant weights are packed once, and others in every run.
#pragma once

#include "ir/ops/convolution/conv.h"
#include "runtime/kernels/kernel.h"
#include "runtime/product/exact/sums.h"

namespace ingot::integer {

/// Where a node has its weights and their optional zero points. The data is input 0.
struct WeightSlots {
  std::size_t codes;
  std::size_t zero_points;
};

class NodeSums {
 public:
  virtual ~NodeSums() = default;

  /// As `Kernel::name`.
  virtual std::string name() const = 0;

  /// As in PackedWeights.
  virtual int pairs_in_run() const = 0;

  /// The length of the rows that the sink gets: they are in channels-last order.
  virtual std::int64_t channels() const = 0;
  virtual std::size_t scratch_bytes() const = 0;

  /// The data's zero point has any integer type. A matrix may have one for each row.
  virtual void run(Inputs in, const Tensor& data_zero_point, std::byte* scratch,
                   const SumSink& sink) const = 0;
};

/// `channels_last` is the layout of the data.
std::unique_ptr<NodeSums> convolution_sums(const KernelRequest& request, WeightSlots slots,
                                           const Conv& conv, bool channels_last);

/// NumPy's `matmul`. Transposed weights are [channels, depth].
std::unique_ptr<NodeSums> matrix_sums(const KernelRequest& request, WeightSlots slots,
                                      bool transposed_weights, bool has_one_zero_point);

}  // namespace ingot::integer

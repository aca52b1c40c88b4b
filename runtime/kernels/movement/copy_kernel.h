// The kernel of every operator that is a fixed list of strided copies.
#pragma once

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/movement/copy_plan.h"

namespace ingot {

class CopyKernel final : public Kernel {
 public:
  /// In place of an input's slot: a single zero, and the output as the earlier copies left it.
  static constexpr std::size_t kZero = SIZE_MAX;
  static constexpr std::size_t kOutput = SIZE_MAX - 1;

  explicit CopyKernel(ElementType type) : type_(type) {}

  /// Appends a copy between two views of the same extents, unless they are empty.
  void add(std::size_t input, const StridedView& source, std::size_t output,
           const StridedView& target);

  std::string name() const override { return "vector:copy"; }
  void run(Inputs in, Outputs out, std::byte* scratch) override;

 private:
  struct Step {
    std::size_t input;
    std::size_t output;
    CopyPlan plan;
  };

  ElementType type_;
  std::vector<Step> steps_;
};

/// All of a row-major tensor.
StridedView whole_view(const Extents& shape);

/// The view with only the positions [first, first + count) left on one axis.
StridedView narrowed(StridedView view, std::int64_t axis, std::int64_t first, std::int64_t count);

}  // namespace ingot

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

  /// The element of input 0 at which an output starts, if it is only a run of that input's
  /// elements.
  std::optional<std::int64_t> start_of_run(std::size_t output) const;

  /// The byte of the output at which the first copy of an input lands. A copy is skipped if its
  /// input starts at that very address: the planner has then had it written in place.
  std::optional<std::size_t> target_offset(std::size_t input) const;

  std::string name() const override { return "vector:copy"; }
  void run(Inputs in, Outputs out, std::byte* scratch) override;

 private:
  struct Step {
    std::size_t input;
    std::size_t output;
    CopyPlan plan;
    /// Set if both views are one run of elements.
    std::optional<std::int64_t> source_start;
    std::size_t target_offset;
  };

  ElementType type_;
  std::vector<Step> steps_;
};

/// All of a row-major tensor.
StridedView whole_view(const Extents& shape);

/// The view with only the positions [first, first + count) left on one axis.
StridedView narrowed(StridedView view, std::int64_t axis, std::int64_t first, std::int64_t count);

}  // namespace ingot

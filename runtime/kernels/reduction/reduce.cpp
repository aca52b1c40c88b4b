#include "ir/ops/reduction/reduce.h"

#include <cmath>

#include "runtime/kernels/reduction/kernels.h"
#include "runtime/kernels/reduction/loops.h"

namespace ingot::reduction {
namespace {

Fold fold_of(ReduceKind kind) {
  switch (kind) {
    case ReduceKind::Prod:
      return Fold::Product;
    case ReduceKind::Min:
      return Fold::Minimum;
    case ReduceKind::Max:
      return Fold::Maximum;
    case ReduceKind::L1:
      return Fold::SumOfSizes;
    case ReduceKind::L2:
    case ReduceKind::SumSquare:
      return Fold::SumOfSquares;
    case ReduceKind::LogSumExp:
      return Fold::LogSumExp;
    default:
      return Fold::Sum;
  }
}

/// One step for each group of neighbouring axes, outermost first: those steps read whole vectors
/// and leave less for the later ones.
std::vector<AxisSplit> plan_steps(const Extents& shape, const Extents& axes) {
  std::vector<AxisSplit> steps;
  std::int64_t outer = 1;
  std::int64_t inner = element_count(shape);
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    inner /= shape[axis];
    if (shape[axis] == 1 || !std::ranges::binary_search(axes, axis)) {
      outer *= shape[axis];
    } else if (!steps.empty() && steps.back().outer == outer) {
      steps.back().size *= shape[axis];
      steps.back().inner = inner;
    } else {
      steps.emplace_back(Extents{outer, shape[axis], inner}, 1);
    }
  }
  if (steps.empty()) steps.emplace_back(Extents{1, 1, outer}, 1);
  return steps;
}

class ReduceKernel final : public Kernel {
 public:
  ReduceKernel(ReduceKind kind, std::vector<AxisSplit> steps)
      : kind_(kind),
        steps_(std::move(steps)),
        first_loop_(find_fold_loop(fold_of(kind))),
        later_loop_(fold_of(kind) == Fold::SumOfSquares ? find_fold_loop(Fold::Sum) : first_loop_) {
  }

  std::string name() const override { return "vector:reduce"; }

  std::size_t scratch_bytes() const override {
    std::size_t count = 0;
    for (std::size_t i = 0; i + 1 < steps_.size(); ++i) count += steps_[i].outer * steps_[i].inner;
    return count * sizeof(float);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const std::span<float> y = out[0].mutable_bits<float>();
    const float* source = in[0].bits<float>().data();
    auto* spare = reinterpret_cast<float*>(scratch);
    for (const AxisSplit& step : steps_) {
      float* target = &step == &steps_.back() ? y.data() : spare;
      run_loop(&step == &steps_.front() ? first_loop_ : later_loop_, step, 1, 1, source, target);
      source = target;
      spare = target + (step.outer * step.inner);
    }
    finish(y, in[0].size() / out[0].size());
  }

 private:
  void finish(std::span<float> y, std::int64_t folded) const {
    if (kind_ == ReduceKind::Mean) {
      const auto count = static_cast<float>(folded);
      float* values = y.data();
#pragma omp simd
      for (std::size_t i = 0; i < y.size(); ++i) values[i] /= count;
    } else if (kind_ == ReduceKind::L2) {
      for (float& value : y) value = std::sqrt(value);
    } else if (kind_ == ReduceKind::LogSum) {
      for (float& value : y) value = std::log(value);
    }
  }

  ReduceKind kind_;
  std::vector<AxisSplit> steps_;
  Loop first_loop_;
  Loop later_loop_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_reduce(const KernelRequest& request) {
  constexpr auto kNames = names_of(ReduceKind{});
  const auto kind =
      static_cast<ReduceKind>(std::ranges::find(kNames, request.op.name()) - kNames.begin());
  // The ten operators are ten types with the same fields.
  AttributeReader attributes(request.op.attributes());
  const auto fields = read_operator<ReduceSum>(attributes);
  const std::optional<Extents> axes = reduced_axes(request.in, fields.noop_with_empty_axes);
  if (!axes) return nullptr;
  return std::make_unique<ReduceKernel>(kind, plan_steps(request.input_shape(0), *axes));
}

}  // namespace ingot::reduction

#include "runtime/kernels/movement/copy_kernel.h"

namespace ingot {

void CopyKernel::add(std::size_t input, const StridedView& source, std::size_t output,
                     const StridedView& target) {
  if (element_count(target.extents) == 0) return;
  steps_.push_back({input, output, CopyPlan(source, target, type_)});
}

void CopyKernel::run(Inputs in, Outputs out, std::byte* /*scratch*/) {
  alignas(std::uint64_t) static constexpr std::array<std::byte, sizeof(std::uint64_t)> kZeroBytes{};
  for (const Step& step : steps_) {
    std::byte* target = out[step.output].mutable_data();
    if (step.input == kZero) {
      step.plan.run(kZeroBytes.data(), target);
    } else {
      step.plan.run(step.input == kOutput ? target : in[step.input].data(), target);
    }
  }
}

StridedView whole_view(const Extents& shape) { return {shape, strides_of(shape)}; }

StridedView narrowed(StridedView view, std::int64_t axis, std::int64_t first, std::int64_t count) {
  view.offset += first * view.strides[axis];
  view.extents[axis] = count;
  return view;
}

}  // namespace ingot

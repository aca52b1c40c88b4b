#include "runtime/kernels/movement/copy_kernel.h"

namespace ingot {
namespace {

bool is_one_run(const StridedView& view) {
  std::int64_t run = 1;
  for (std::size_t axis = view.extents.size(); axis-- > 0;) {
    if (view.extents[axis] > 1 && view.strides[axis] != run) return false;
    run *= view.extents[axis];
  }
  return true;
}

}  // namespace

void CopyKernel::add(std::size_t input, const StridedView& source, std::size_t output,
                     const StridedView& target) {
  if (element_count(target.extents) == 0) return;
  const bool is_run = is_one_run(source) && is_one_run(target);
  steps_.push_back({input, output, CopyPlan(source, target, type_),
                    is_run ? std::optional(source.offset) : std::nullopt,
                    target.offset * byte_width(type_)});
}

std::optional<std::int64_t> CopyKernel::start_of_run(std::size_t output) const {
  if (std::ranges::count(steps_, output, &Step::output) != 1) return std::nullopt;
  const Step& step = *std::ranges::find(steps_, output, &Step::output);
  return step.input == 0 ? step.source_start : std::nullopt;
}

std::optional<std::size_t> CopyKernel::target_offset(std::size_t input) const {
  const auto step = std::ranges::find(steps_, input, &Step::input);
  return step != steps_.end() ? std::optional(step->target_offset) : std::nullopt;
}

void CopyKernel::run(Inputs in, Outputs out, std::byte* /*scratch*/) {
  alignas(std::uint64_t) static constexpr std::array<std::byte, sizeof(std::uint64_t)> kZeroBytes{};
  for (const Step& step : steps_) {
    std::byte* target = out[step.output].mutable_data();
    if (step.input == kZero) {
      step.plan.run(kZeroBytes.data(), target);
    } else if (step.input == kOutput) {
      step.plan.run(target, target);
    } else if (const std::byte* source = in[step.input].data();
               source != target + step.target_offset) {
      step.plan.run(source, target);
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

// Pads by copying the data into the middle of the output, and then growing that axis by axis.
#include "ir/ops/shape/pad.h"

#include "runtime/kernels/movement/copy_kernel.h"
#include "runtime/kernels/movement/movement.h"

namespace ingot {
namespace {

constexpr std::size_t kConstantValueSlot = 2;

/// Fills `count` positions on one side of `middle`. Returns false if they would repeat more than
/// the middle holds.
bool add_border(const KernelRequest& request, const StridedView& middle, std::int64_t axis,
                std::int64_t count, bool is_before, CopyKernel& kernel) {
  const PadMode mode = request.op.as<Pad>()->mode;
  const std::int64_t size = middle.extents[axis];
  const StridedView border = narrowed(middle, axis, is_before ? -count : size, count);
  if (mode == PadMode::Constant) {
    kernel.add(request.in.has(kConstantValueSlot) ? kConstantValueSlot : CopyKernel::kZero,
               {border.extents, Extents(border.extents.size(), 0)}, 0, border);
    return true;
  }
  std::int64_t first = is_before ? 0 : size - 1;
  std::int64_t step = 0;
  if (mode == PadMode::Reflect) {
    if (count >= size) return false;
    first = is_before ? count : size - 2;
    step = -1;
  } else if (mode == PadMode::Wrap) {
    if (count > size) return false;
    first = is_before ? size - count : 0;
    step = 1;
  }
  StridedView source = narrowed(middle, axis, first, count);
  source.strides[axis] *= step;
  kernel.add(CopyKernel::kOutput, source, 0, border);
  return true;
}

}  // namespace

std::unique_ptr<Kernel> prepare_pad(const KernelRequest& request) {
  const std::optional<Extents> pads = to_extents(pads_of_every_axis(request.in));
  if (!pads) return nullptr;
  const std::int64_t rank = request.in.rank(0);
  const auto added = [&](std::int64_t entry) { return std::max<std::int64_t>((*pads)[entry], 0); };

  StridedView kept = whole_view(request.input_shape(0));
  StridedView middle = whole_view(request.output_shape());
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t size = middle.extents[axis] - added(axis) - added(rank + axis);
    if (size <= 0) return nullptr;
    kept = narrowed(kept, axis, added(axis) - (*pads)[axis], size);
    middle = narrowed(middle, axis, added(axis), size);
  }
  auto kernel = std::make_unique<CopyKernel>(request.in.element(0));
  kernel->add(0, kept, 0, middle);
  for (std::int64_t axis = rank; axis-- > 0;) {
    if (!add_border(request, middle, axis, added(axis), /*is_before=*/true, *kernel) ||
        !add_border(request, middle, axis, added(rank + axis), /*is_before=*/false, *kernel)) {
      return nullptr;
    }
    middle = narrowed(middle, axis, -added(axis), request.output_shape()[axis]);
  }
  return kernel;
}

}  // namespace ingot

#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/depth_to_space.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/transpose.h"
#include "runtime/kernels/movement/copy_kernel.h"
#include "runtime/kernels/movement/movement.h"

namespace ingot {
namespace {

std::optional<StridedView> view_read_by(const KernelRequest& request) {
  const Operator& op = request.op;
  const Extents source = request.input_shape(0);
  const Extents target = request.output_shape();
  if (const auto* transpose = op.as<Transpose>()) {
    return StridedView::transposing(source, transpose->permutation(std::ssize(source)));
  }
  if (const auto* blocks = op.as<DepthToSpace>()) return blocks->view(source);
  if (const auto* blocks = op.as<SpaceToDepth>()) return blocks->view(source);
  if (op.is<Expand>()) return StridedView{target, broadcast_strides(source, target)};
  if (op.is<Tile>()) return tiled_view(source, target);
  return op.is<Slice>() ? sliced_view(request.in) : std::nullopt;
}

}  // namespace

std::unique_ptr<Kernel> prepare_strided_read(const KernelRequest& request) {
  const std::optional<StridedView> view = view_read_by(request);
  if (!view) return nullptr;
  auto kernel = std::make_unique<CopyKernel>(request.in.element(0));
  kernel->add(0, *view, 0, whole_view(view->extents));
  return kernel;
}

std::unique_ptr<Kernel> prepare_concat(const KernelRequest& request) {
  const std::int64_t axis = normalize_axis(request.op.as<Concat>()->axis, request.in.rank(0));
  const StridedView whole = whole_view(request.output_shape());
  auto kernel = std::make_unique<CopyKernel>(request.in.element(0));
  std::int64_t first = 0;
  for (std::size_t i = 0; i < request.in.size(); ++i) {
    const Extents part = request.input_shape(i);
    kernel->add(i, whole_view(part), 0, narrowed(whole, axis, first, part[axis]));
    first += part[axis];
  }
  return kernel;
}

std::unique_ptr<Kernel> prepare_split(const KernelRequest& request) {
  const std::int64_t axis = normalize_axis(request.op.as<Split>()->axis, request.in.rank(0));
  const StridedView whole = whole_view(request.input_shape(0));
  auto kernel = std::make_unique<CopyKernel>(request.in.element(0));
  std::int64_t first = 0;
  for (std::size_t i = 0; i < request.out.size(); ++i) {
    const Extents part = request.output_shape(i);
    kernel->add(0, narrowed(whole, axis, first, part[axis]), i, whole_view(part));
    first += part[axis];
  }
  return kernel;
}

}  // namespace ingot

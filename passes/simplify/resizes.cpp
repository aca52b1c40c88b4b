#include "passes/simplify/resizes.h"

#include "ir/convert.h"
#include "ir/ops/vision/resize.h"
#include "passes/simplify/facts.h"

namespace ingot {

Extents resized_axes_of(const Node& resize) {
  const Extents& axes = resize.op().as<Resize>()->axes;
  const std::int64_t rank = known_rank(resize.input(0)).value();
  return axes.empty() ? identity_permutation(rank) : normalize_axes(axes, rank);
}

bool is_sized(const Node& resize) {
  const Value* sizes = resize.input(Resize::kSizes);
  return sizes != nullptr && known_rank(sizes) == 1 && differ(sizes->type.shape->front(), 0);
}

bool resize_keeps_axis(const Node& node, std::int64_t axis) {
  const auto* op = node.op().as<Resize>();
  if (op == nullptr || known_rank(node.input(0)).value_or(0) <= axis ||
      !known_rank(node.output()) ||
      op->coordinate_transformation_mode == CoordinateMode::TfCropAndResize ||
      op->coordinate_transformation_mode == CoordinateMode::TfHalfPixelForNn ||
      op->keep_aspect_ratio_policy != AspectRatioPolicy::Stretch ||
      (*node.input(0)->type.shape)[axis] != (*node.output()->type.shape)[axis]) {
    return false;
  }
  const Extents axes = resized_axes_of(node);
  const auto named = std::ranges::find(axes, axis);
  if (named == axes.end() || is_sized(node)) return true;
  const Tensor* scales = node.operands().constant(Resize::kScales);
  return scales != nullptr && to_vector<float>(*scales).at(named - axes.begin()) == 1;
}

}  // namespace ingot

#include "ir/ops/shape/depth_to_space.h"

namespace ingot {
namespace {

/// Checks the node, and gives the number of pixels in a block.
std::int64_t block_area(const Operands& in, std::int64_t blocksize) {
  in.require_rank(0, 4);
  require(blocksize > 0, "blocksize must be positive, but is {}", blocksize);
  return checked_multiply(blocksize, blocksize);
}

Dim divide_evenly(const Dim& size, std::int64_t divisor, std::string_view what) {
  require(!size.is_number() || size.number() % divisor == 0,
          "the {} must be a multiple of {} for this blocksize, but is {}", what, divisor, size);
  return floor_divide(size, divisor);
}

}  // namespace

Types DepthToSpace::infer(const Operands& in) const {
  const std::int64_t area = block_area(in, blocksize);
  const Dims& image = in.dims(0);
  return {{in.element(0), Dims{image[0], divide_evenly(image[1], area, "channel count"),
                               image[2] * blocksize, image[3] * blocksize}}};
}

StridedView DepthToSpace::view(const Extents& image) const {
  const std::int64_t depth = image[1] / (blocksize * blocksize);
  if (mode == BlockOrder::DepthColumnRow) {
    return StridedView::transposing({image[0], blocksize, blocksize, depth, image[2], image[3]},
                                    {0, 3, 4, 1, 5, 2});
  }
  return StridedView::transposing({image[0], depth, blocksize, blocksize, image[2], image[3]},
                                  {0, 1, 4, 2, 5, 3});
}

Types SpaceToDepth::infer(const Operands& in) const {
  const std::int64_t area = block_area(in, blocksize);
  const Dims& image = in.dims(0);
  return {
      {in.element(0), Dims{image[0], image[1] * area, divide_evenly(image[2], blocksize, "height"),
                           divide_evenly(image[3], blocksize, "width")}}};
}

StridedView SpaceToDepth::view(const Extents& image) const {
  return StridedView::transposing(
      {image[0], image[1], image[2] / blocksize, blocksize, image[3] / blocksize, blocksize},
      {0, 3, 5, 1, 2, 4});
}

}  // namespace ingot

#include "ir/ops/families.h"
#include "ir/ops/vision/grid_sample.h"
#include "ir/ops/vision/non_max_suppression.h"
#include "ir/ops/vision/resize.h"
#include "ir/ops/vision/roi_pool.h"
#include "ir/registry.h"

namespace ingot {

void add_vision_operators(Registry& registry) {
  registry.add<Resize, GridSample, RoiAlign, MaxRoiPool, NonMaxSuppression>();
}

}  // namespace ingot

#include "ir/ops/families.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/depth_to_space.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/identity.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/ops/shape/trilu.h"
#include "ir/registry.h"

namespace ingot {

void add_shape_operators(Registry& registry) {
  registry.add<Identity, Dropout, Reshape, Flatten, Squeeze, Unsqueeze, Shape, Size>();
  registry.add<Transpose, Concat, Split, Expand, Tile, Pad, DepthToSpace, SpaceToDepth, Trilu>();
  registry.add<ConstantOfShape, Range, EyeLike>();
}

}  // namespace ingot

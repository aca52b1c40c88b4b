#include "ir/ops/families.h"
#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/registry.h"

namespace ingot {

void add_normalization_operators(Registry& registry) {
  registry.add<Softmax, LogSoftmax, Hardmax>();
  registry.add<BatchNormalization, GroupNormalization, InstanceNormalization>();
  registry.add<LayerNormalization, RMSNormalization>();
  registry.add<LpNormalization, MeanVarianceNormalization, LRN>();
}

}  // namespace ingot

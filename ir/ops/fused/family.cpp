#include "ir/ops/families.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/fused/cache_update.h"
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/fit_picture.h"
#include "ir/ops/fused/group_statistics.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/normalization.h"
#include "ir/ops/fused/padding.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/fused/require_equal_sizes.h"
#include "ir/ops/fused/require_size.h"
#include "ir/ops/fused/rotary.h"
#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/registry.h"

namespace ingot {

void add_fused_operators(Registry& registry) {
  registry.add<FusedConv, FusedMatMul, FusedPool, FusedElementwise, FitPicture>();
  registry.add<FusedAttention, FusedRotary, FusedPadding, CacheUpdate>();
  registry.add<RequireSize, RequireEqualSizes, RequireFullCache>();
  registry.add<FusedConvTranspose, FusedBatchMatMul>();
  registry.add<BlockRounding, FusedWeightsOnlyMatMul, FusedEmbedding, FusedRecurrent>();
  registry.add<FusedLayerNormalization, FusedRMSNormalization, FusedGroupStatistics,
               FusedRowQuantization>();
}

}  // namespace ingot

#include "ir/ops/families.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/one_hot.h"
#include "ir/ops/indexing/reverse_sequence.h"
#include "ir/ops/indexing/scatter.h"
#include "ir/ops/indexing/selection.h"
#include "ir/ops/indexing/slice.h"
#include "ir/registry.h"

namespace ingot {

void add_indexing_operators(Registry& registry) {
  registry.add<Slice, Gather, GatherElements, GatherND, ReverseSequence, OneHot>();
  registry.add<ScatterElements, ScatterND, TensorScatter>();
  registry.add<Compress, NonZero, Unique>();
}

}  // namespace ingot

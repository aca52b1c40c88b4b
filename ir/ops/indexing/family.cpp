#include "ir/ops/families.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/registry.h"

namespace ingot {

void add_indexing_operators(Registry& registry) {
  registry.add<Slice, Gather, GatherElements, GatherND>();
}

}  // namespace ingot

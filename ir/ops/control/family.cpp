#include "ir/ops/control/if.h"
#include "ir/ops/control/loop.h"
#include "ir/ops/control/optional.h"
#include "ir/ops/control/scan.h"
#include "ir/ops/control/sequence.h"
#include "ir/ops/families.h"
#include "ir/registry.h"

namespace ingot {

void add_control_operators(Registry& registry) {
  registry.add<If, Loop, Scan, SequenceMap>();
  registry.add<SequenceEmpty, SequenceConstruct, SequenceLength, SequenceAt, SequenceInsert,
               SequenceErase, SplitToSequence, ConcatFromSequence>();
  registry.add<Optional, OptionalHasElement, OptionalGetElement>();
}

}  // namespace ingot

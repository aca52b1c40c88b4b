#include "ir/ops/families.h"

namespace ingot {

void add_indexing_operators(Registry& /*registry*/) {}

}  // namespace ingot

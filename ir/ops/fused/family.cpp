#include "ir/ops/families.h"

namespace ingot {

void add_fused_operators(Registry& /*registry*/) {}

}  // namespace ingot

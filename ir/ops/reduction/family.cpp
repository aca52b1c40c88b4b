#include "ir/ops/families.h"

namespace ingot {

void add_reduction_operators(Registry& /*registry*/) {}

}  // namespace ingot

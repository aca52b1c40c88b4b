#include "ir/ops/families.h"

namespace ingot {

void add_elementwise_operators(Registry& /*registry*/) {}

}  // namespace ingot

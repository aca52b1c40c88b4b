#include "ir/ops/families.h"

namespace ingot {

void add_linear_operators(Registry& /*registry*/) {}

}  // namespace ingot

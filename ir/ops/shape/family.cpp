#include "ir/ops/families.h"

namespace ingot {

void add_shape_operators(Registry& /*registry*/) {}

}  // namespace ingot

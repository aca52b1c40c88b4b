#include "ir/ops/families.h"

namespace ingot {

void add_control_operators(Registry& /*registry*/) {}

}  // namespace ingot

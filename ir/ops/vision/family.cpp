#include "ir/ops/families.h"

namespace ingot {

void add_vision_operators(Registry& /*registry*/) {}

}  // namespace ingot

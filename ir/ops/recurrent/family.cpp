#include "ir/ops/families.h"

namespace ingot {

void add_recurrent_operators(Registry& /*registry*/) {}

}  // namespace ingot

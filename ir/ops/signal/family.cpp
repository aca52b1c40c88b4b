#include "ir/ops/families.h"

namespace ingot {

void add_signal_operators(Registry& /*registry*/) {}

}  // namespace ingot

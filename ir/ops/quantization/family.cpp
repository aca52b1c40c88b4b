#include "ir/ops/families.h"

namespace ingot {

void add_quantization_operators(Registry& /*registry*/) {}

}  // namespace ingot

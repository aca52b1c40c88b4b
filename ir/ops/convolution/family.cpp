#include "ir/ops/families.h"

namespace ingot {

void add_convolution_operators(Registry& /*registry*/) {}

}  // namespace ingot

#include "ir/ops/families.h"
#include "ir/ops/linear/matmul.h"
#include "ir/registry.h"

namespace ingot {

void add_linear_operators(Registry& registry) { registry.add<MatMul, Gemm>(); }

}  // namespace ingot

#include "ir/ops/families.h"
#include "ir/ops/linear/det.h"
#include "ir/ops/linear/einsum.h"
#include "ir/ops/linear/matmul.h"
#include "ir/registry.h"

namespace ingot {

void add_linear_operators(Registry& registry) { registry.add<MatMul, Gemm, Einsum, Det>(); }

}  // namespace ingot

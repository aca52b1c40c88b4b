#include "runtime/product/nan_sources.h"

#include "runtime/simd/rows.h"

namespace ingot {

bool may_compute_nan(const Operands& in) {
  for (std::size_t slot = 0; slot < in.size(); ++slot) {
    if (!in.has(slot) || in.element(slot) != ElementType::F32) continue;
    const Tensor* constant = in.constant(slot);
    if (constant == nullptr || slot == 0) return true;
    if (!is_finite_row(constant->values<float>().data(), constant->size())) return true;
  }
  return false;
}

}  // namespace ingot

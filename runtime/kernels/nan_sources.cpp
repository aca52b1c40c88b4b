#include "runtime/kernels/nan_sources.h"

#include "runtime/kernels/vector/rows.h"

namespace ingot {

bool may_compute_nan(const KernelRequest& request) {
  for (std::size_t slot = 0; slot < request.in.size(); ++slot) {
    if (!request.in.has(slot) || request.in.element(slot) != ElementType::F32) continue;
    const Tensor* constant = request.in.constant(slot);
    if (constant == nullptr || slot == 0) return true;
    if (!is_finite_row(constant->values<float>().data(), constant->size())) return true;
  }
  return false;
}

}  // namespace ingot

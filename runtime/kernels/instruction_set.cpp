#include "runtime/kernels/instruction_set.h"

#include <hwy/targets.h>

#include <dnnl.hpp>
#include <mutex>

namespace ingot {

void follow_instruction_limit() {
  static std::once_flag once;
  std::call_once(once, [] {
    const auto avx512 = static_cast<unsigned>(dnnl::cpu_isa::avx512_core);
    const bool has_avx512 =
        (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & avx512) == avx512;
    // Highway gives the better targets the lower bits.
    if (!has_avx512) hwy::DisableTargets(HWY_AVX2 - 1);
  });
}

}  // namespace ingot

#include "runtime/kernels/integer/byte_instructions.h"

#include <dnnl.hpp>

namespace ingot::integer {

ByteInstructions byte_instructions() {
  static const ByteInstructions found = [] {
    const auto has = [](dnnl::cpu_isa isa) {
      const auto needed = static_cast<unsigned>(isa);
      return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
    };
    if (has(dnnl::cpu_isa::avx512_core_amx)) return ByteInstructions::Amx;
    if (has(dnnl::cpu_isa::avx512_core_vnni)) return ByteInstructions::Vnni512;
    const bool has_pairs = has(dnnl::cpu_isa::sse41) && !has(dnnl::cpu_isa::avx2_vnni);
    return has_pairs ? ByteInstructions::Pairs : ByteInstructions::Other;
  }();
  return found;
}

bool has_one_multiplier() {
#ifdef __x86_64__
  return __builtin_cpu_is("amdfam17h");
#else
  return false;
#endif
}

}  // namespace ingot::integer

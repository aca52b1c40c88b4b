#include "runtime/cpu/instruction_set.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <dnnl.hpp>

#include "base/error.h"
#include "runtime/cpu/dispatch.h"
#include "runtime/cpu/machine.h"

namespace ingot {
namespace {

using dnnl::cpu_isa;

struct NamedSet {
  std::string_view name;
  cpu_isa set;
};

/// Each comes after all that it includes.
constexpr auto kSets = std::to_array<NamedSet>({
    {"SSE41", cpu_isa::sse41},
    {"AVX", cpu_isa::avx},
    {"AVX2", cpu_isa::avx2},
    {"AVX2_VNNI", cpu_isa::avx2_vnni},
    {"AVX2_VNNI_2", cpu_isa::avx2_vnni_2},
    {"AVX512_CORE", cpu_isa::avx512_core},
    {"AVX512_CORE_VNNI", cpu_isa::avx512_core_vnni},
    {"AVX512_CORE_BF16", cpu_isa::avx512_core_bf16},
    {"AVX10_1_512", cpu_isa::avx10_1_512},
    {"AVX10_1_512_AMX", cpu_isa::avx10_1_512_amx},
    {"AVX10_1_512_AMX_FP16", cpu_isa::avx10_1_512_amx_fp16},
    {"AVX10_2", cpu_isa::avx10_2},
    {"AVX10_2_AMX_2", cpu_isa::avx10_2_amx_2},
});

bool is_available(cpu_isa set) {
  const auto needed = static_cast<unsigned>(set);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

/// Highway gives the better targets the lower bits.
constexpr std::int64_t better_than(std::int64_t target) { return target - 1; }

DotProducts find_dot_products() {
  if (is_available(cpu_isa::avx512_core_amx)) return DotProducts::Amx;
  if (is_available(cpu_isa::avx512_core_vnni)) return DotProducts::Vnni512;
  return is_available(cpu_isa::avx2_vnni) ? DotProducts::Vnni256 : DotProducts::Pairs;
}

/// The floats in a vector of the target in use.
std::int64_t find_lanes() {
  const std::int64_t targets = allowed_vector_targets() & HWY_TARGETS;
  if ((targets & HWY_AVX3) != 0) return 16;
  return (targets & HWY_AVX2) != 0 ? 8 : 4;
}

}  // namespace

const Machine& machine() {
  static const Machine described = [] {
    // The smallest of any CPU with AVX2. It also serves where the size is not known.
    constexpr std::int64_t kSmallestCache = 256 << 10;
    const std::int64_t lanes = find_lanes();
    return Machine{lanes,
                   lanes == 16 ? 4 : 2,
                   std::max<std::int64_t>(::sysconf(_SC_LEVEL2_CACHE_SIZE), kSmallestCache),
                   find_dot_products(),
                   __builtin_cpu_is("amdfam17h") != 0,
                   is_available(cpu_isa::avx512_core_bf16)};
  }();
  return described;
}

std::int64_t allowed_vector_targets() {
  static const std::int64_t targets = [] {
    const std::int64_t supported = hwy::SupportedTargets();
    if (!is_available(cpu_isa::avx2)) return supported & ~better_than(HWY_SSE2);
    return is_available(cpu_isa::avx512_core) ? supported : supported & ~better_than(HWY_AVX2);
  }();
  return targets;
}

const hwy::ChosenTarget& chosen_vector_target() {
  struct Choice : hwy::ChosenTarget {
    Choice() { Update(allowed_vector_targets()); }
  };
  static const Choice choice;
  return choice;
}

InstructionSet instruction_set() {
  const std::vector<std::string> sets = available_instruction_sets();
  const char* narrow = machine().lanes == 8 ? "AVX2" : "SSE2";
  return {sets.empty() ? "none" : sets.back(), machine().lanes == 16 ? "AVX512" : narrow};
}

std::vector<std::string> available_instruction_sets() {
  std::vector<std::string> names;
  for (const auto& [name, set] : kSets) {
    if (is_available(set)) names.emplace_back(name);
  }
  return names;
}

void limit_instruction_set(const std::string& name) {
  const auto* known = std::ranges::find(kSets, name, &NamedSet::name);
  require(known != kSets.end(), "{} is no instruction set", quote(name));
  require(dnnl::set_max_cpu_isa(known->set) == dnnl::status::success,
          "it is too late to limit this process to {}", name);
}

}  // namespace ingot

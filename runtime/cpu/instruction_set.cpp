#include "runtime/cpu/instruction_set.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "base/error.h"
#include "runtime/cpu/dispatch.h"
#include "runtime/cpu/machine.h"
#include "runtime/onednn/interface.h"

namespace ingot {
namespace {

using dnnl::cpu_isa;

struct NamedSet {
  std::string_view name;
  cpu_isa set;
  /// Whether the CPU has what it adds to the sets that it includes.
  bool (*is_present)() = nullptr;
};

/// Only oneDNN's kernels use these sets, and it has to ask the system's leave for AMX.
template <cpu_isa Set>
bool has_tiles() {
  const auto needed = static_cast<unsigned>(Set);
  return __builtin_cpu_supports("amx-int8") && onednn::is_installed() &&
         (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): the builtin takes only literals
#define INGOT_HAS(feature) []() -> bool { return __builtin_cpu_supports(feature); }
/// Each comes after all that it includes.
constexpr auto kSets = std::to_array<NamedSet>({
    {"SSE41", cpu_isa::sse41, INGOT_HAS("sse4.1")},
    {"AVX", cpu_isa::avx, INGOT_HAS("avx")},
    {"AVX2", cpu_isa::avx2, INGOT_HAS("avx2")},
    {"AVX2_VNNI", cpu_isa::avx2_vnni, INGOT_HAS("avxvnni")},
    {"AVX2_VNNI_2", cpu_isa::avx2_vnni_2, INGOT_HAS("avxvnniint8")},
    {"AVX512_CORE", cpu_isa::avx512_core, INGOT_HAS("avx512bw")},
    {"AVX512_CORE_VNNI", cpu_isa::avx512_core_vnni, INGOT_HAS("avx512vnni")},
    {"AVX512_CORE_BF16", cpu_isa::avx512_core_bf16, INGOT_HAS("avx512bf16")},
    {"AVX10_1_512", cpu_isa::avx10_1_512, INGOT_HAS("avx512fp16")},
    {"AVX10_1_512_AMX", cpu_isa::avx10_1_512_amx, has_tiles<cpu_isa::avx10_1_512_amx>},
    {"AVX10_1_512_AMX_FP16", cpu_isa::avx10_1_512_amx_fp16,
     has_tiles<cpu_isa::avx10_1_512_amx_fp16>},
    {"AVX10_2", cpu_isa::avx10_2, INGOT_HAS("avx10.2")},
    {"AVX10_2_AMX_2", cpu_isa::avx10_2_amx_2, has_tiles<cpu_isa::avx10_2_amx_2>},
});
#undef INGOT_HAS

constexpr auto kOtherNames = std::to_array<NamedSet>({
    {"AVX512_CORE_FP16", cpu_isa::avx10_1_512},
    {"AVX512_CORE_AMX", cpu_isa::avx10_1_512_amx},
    {"AVX512_CORE_AMX_FP16", cpu_isa::avx10_1_512_amx_fp16},
    {"AVX10_2_512", cpu_isa::avx10_2},
    {"AVX10_2_512_AMX_2", cpu_isa::avx10_2_amx_2},
});

constexpr const char* kLimitVariable = "ONEDNN_MAX_CPU_ISA";
std::atomic<bool> has_read_limit = false;

bool includes(unsigned sets, cpu_isa set) {
  return (sets & static_cast<unsigned>(set)) == static_cast<unsigned>(set);
}

/// The environment's limit, read as oneDNN reads it.
unsigned allowed_sets() {
  has_read_limit = true;
  // NOLINTBEGIN(concurrency-mt-unsafe)
  const char* limit = std::getenv(kLimitVariable);
  if (limit == nullptr) limit = std::getenv("DNNL_MAX_CPU_ISA");
  // NOLINTEND(concurrency-mt-unsafe)
  for (const std::span<const NamedSet> names :
       {std::span<const NamedSet>(kSets), std::span<const NamedSet>(kOtherNames)}) {
    for (const NamedSet& named : names) {
      if (limit != nullptr && ::strcasecmp(limit, std::string(named.name).c_str()) == 0)
        return static_cast<unsigned>(named.set);
    }
  }
  return ~0U;
}

cpu_isa find_best_set() {
  const unsigned allowed = allowed_sets();
  unsigned present = 0;
  cpu_isa best = cpu_isa::isa_default;
  for (const NamedSet& named : kSets) {
    const auto sets = static_cast<unsigned>(named.set);
    const auto lacks = [&](const NamedSet& part) {
      return &part != &named && includes(sets, part.set) && !includes(present, part.set);
    };
    if (!includes(allowed, named.set) || std::ranges::any_of(kSets, lacks) || !named.is_present())
      continue;
    present |= sets;
    best = named.set;
  }
  return best;
}

bool is_available(cpu_isa set) {
  static const cpu_isa best = find_best_set();
  return includes(static_cast<unsigned>(best), set);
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
  for (const NamedSet& named : kSets) {
    if (is_available(named.set)) names.emplace_back(named.name);
  }
  return names;
}

void limit_instruction_set(const std::string& name) {
  require(std::ranges::count(kSets, name, &NamedSet::name) > 0, "{} is no instruction set",
          quote(name));
  require(!has_read_limit, "it is too late to limit this process to {}", name);
  ::setenv(kLimitVariable, name.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace ingot

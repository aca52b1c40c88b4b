// One instruction set for all kernels.
#pragma once

#include <string>
#include <vector>

namespace ingot {

/// What this process computes with.
struct InstructionSet {
  /// As ONEDNN_MAX_CPU_ISA names it.
  std::string onednn;
  /// What Ingot's own kernels were compiled for: SSE2, AVX2 or AVX512.
  std::string vector;
};

InstructionSet instruction_set();

/// oneDNN's names for those that this CPU can run within that limit. The last is the one in use.
std::vector<std::string> available_instruction_sets();

/// Takes one of those names. Raises Invalid once the process has prepared a kernel or called any
/// function here.
void limit_instruction_set(const std::string& name);

}  // namespace ingot

// One instruction set for all kernels.
#pragma once

namespace ingot {

/// Where ONEDNN_MAX_CPU_ISA keeps oneDNN from AVX-512, keeps the vector kernels from it too. Only
/// the first call in a process does anything.
void follow_instruction_limit();

}  // namespace ingot

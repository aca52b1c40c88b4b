// How this CPU multiplies bytes, which decides the fastest integer kernel.
#pragma once

namespace ingot::integer {

/// Each kind from Vnni512 on has its instructions.
enum class ByteInstructions {
  Pairs,  ///< Two products at a time, into 16 bits.
  Other,  ///< VNNI without AVX-512, or no x86.
  Vnni512,
  Amx,
};

/// It follows oneDNN, and so ONEDNN_MAX_CPU_ISA.
ByteInstructions byte_instructions();

/// Whether a core starts only one integer vector multiplication at a time, as Zen 1 and 2 do.
bool has_one_multiplier();

}  // namespace ingot::integer

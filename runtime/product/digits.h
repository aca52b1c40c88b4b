// One row of floats times weights that stay quantized, in integers and as exactly as in f32. Each
// block of the row is scaled to 23 bits, and those are three signed bytes, its digits. Three
// products of bytes still take less time than reading the weights from memory.
#pragma once

#include "runtime/product/driver.h"

namespace ingot::gemm {

/// Computes and finishes the panels' columns, if the product is of that kind and the CPU has VNNI.
/// False, with nothing written, otherwise, and if a value is not finite or dwarfs its block.
bool multiply_in_digits(const Product& product, IndexRange panels, std::span<std::byte> scratch);

}  // namespace ingot::gemm

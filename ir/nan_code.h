// Integer codes have no place for NaN, and any code would pass for a number.
#pragma once

namespace ingot {

/// Raises Invalid.
[[noreturn]] void refuse_to_quantize_nan();

}  // namespace ingot

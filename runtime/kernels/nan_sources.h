// Spares the int8 layers whose results are always numbers from looking for NaN.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Whether a layer whose epilogue has only basic steps could compute a NaN. Codes and finite
/// constants give none.
bool may_compute_nan(const KernelRequest& request);

}  // namespace ingot

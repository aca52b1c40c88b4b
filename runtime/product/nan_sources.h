// Spares the int8 layers whose results are always numbers from looking for NaN.
#pragma once

#include "ir/operands.h"

namespace ingot {

/// Whether a layer with only the steps that suit layers could compute a NaN. Codes and finite
/// constants give none.
bool may_compute_nan(const Operands& in);

}  // namespace ingot

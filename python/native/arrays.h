// NumPy arrays as tensors and back, with no copy. Both need the GIL.
#pragma once

#include "python/native/calls.h"

namespace ingot::python {

/// Valid while the array lives. Raises Invalid unless that holds numbers or bools, and is
/// contiguous, aligned and in the machine's byte order.
Tensor borrow_tensor(nb::handle array);

/// The array is writable, so nothing else may use the tensor's elements. Raises Unsupported for a
/// type that NumPy lacks.
nb::object to_array(Tensor tensor);

}  // namespace ingot::python

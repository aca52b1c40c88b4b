// Sets a request's options from a call's keyword arguments.
#pragma once

#include "base/options.h"
#include "python/native/calls.h"

namespace ingot::python {

/// A value is a bool, an int, a float, bytes, an array, or a list or a dict of these, whose keys
/// are bytes or None. Arrays are borrowed.
void set_options(const OptionList& options, const nb::dict& arguments);

}  // namespace ingot::python

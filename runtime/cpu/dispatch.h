// Calls the copy of a vector function that was compiled for the instruction set in use.
//
// Highway's own choice belongs to the whole process, and any call that asks it for the CPU's
// targets resets it. Ingot's is made once, within oneDNN's limit, and never changes.
#pragma once

#include <hwy/targets.h>

namespace ingot {

/// Highway's bits for the targets that may be used.
std::int64_t allowed_vector_targets();

const hwy::ChosenTarget& chosen_vector_target();

}  // namespace ingot

/// In place of HWY_DYNAMIC_DISPATCH, for a function that HWY_EXPORT has listed.
#define INGOT_DISPATCH(function) \
  (HWY_DISPATCH_TABLE(function)[::ingot::chosen_vector_target().GetIndex()])

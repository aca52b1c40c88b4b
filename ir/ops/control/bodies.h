// What the operators with subgraphs share.
//
// A node's own inputs come first. The rest are what its bodies read from outside, and follow each
// body's own inputs unchanged.
#pragma once

#include "ir/operands.h"

namespace ingot {

/// The types of the inputs from `first` on, with the contents that they have.
Types input_types_from(const Operands& in, std::size_t first);

/// The inputs from `first` on, sharing their elements.
std::vector<Datum> inputs_from(Inputs in, std::size_t first);

/// Raises Invalid unless the type is a tensor of these elements. Its size is checked by the run,
/// since the node may stand in a branch that is never taken.
void require_tensor_of(const Type& type, ElementType element, std::string_view what);

/// The value of a condition, where that is known before the run.
std::optional<bool> known_condition(const std::optional<Dims>& contents);

/// Raises Invalid unless the datum is one boolean.
bool condition_of(const Datum& datum);

/// Where a loop's body takes and yields the values that one iteration hands to the next.
struct Carried {
  std::size_t first_input;
  std::size_t first_output;
  std::size_t count;
};

/// Infers body 0, and widens the carried `inputs` until they hold in every iteration.
Types infer_iterations(const Operands& in, Types& inputs, Carried carried);

/// The type of `count` results of a body, stacked along a new axis.
Type stacked_type(const Type& result, const Dim& count, std::int64_t axis);

/// The stack of no results. A size that only a run could tell is 0.
Tensor empty_stack(const Type& result, std::int64_t axis);

}  // namespace ingot

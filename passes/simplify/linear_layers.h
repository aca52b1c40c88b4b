// What the rules that rearrange linear layers share.
#pragma once

#include "passes/rewrite/patch.h"

namespace ingot {

/// A convolution without groups whose f32 weights and bias are constants that nothing else reads.
bool is_plain_convolution(const Node& node);

/// One of those that maps each pixel's channels by itself.
bool is_pointwise_convolution(const Node& node);

/// Adds the nodes that give the elements of `list` at `positions`. The position one past its end
/// stands for `number`.
Value* rearranged_list(Patch& patch, Value* list, const Extents& positions, std::int64_t number);

/// The same for a list of this length with one element replaced.
Value* list_with(Patch& patch, Value* list, std::int64_t length, std::int64_t position,
                 std::int64_t number);

}  // namespace ingot

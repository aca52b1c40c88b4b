// Computes a node whose inputs are all constants, while a model is planned.
#pragma once

#include "runtime/planning/kernel_selection.h"

namespace ingot {

/// As `evaluate_node`, except that weights, which may be large, are dequantized by a fast kernel.
/// It gives the same bits.
std::vector<Datum> evaluate_constant_node(const Node& node, std::span<const Datum* const> inputs,
                                          const KernelContext& context);

}  // namespace ingot

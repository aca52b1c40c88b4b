// Which layers gain from int16 or bf16, and how a plan tells the fuse stage of them.
#pragma once

#include "passes/quantize/plan.h"
#include "passes/stages.h"

namespace ingot {

/// Why a layer without an obstacle of its own is better off in f32, or nothing.
std::optional<std::string> obstacle_to_sixteen_bits(const Layer& layer, QuantizeMode mode);

/// Attention is in int16 wherever some layer computes in less than f32.
SixteenBits sixteen_bits_of(const QuantizationPlan& plan);

}  // namespace ingot

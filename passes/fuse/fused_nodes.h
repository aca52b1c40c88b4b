// What the rules of this stage share: reading quantization, and extending any fused node.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "passes/rewrite/patch.h"

namespace ingot {

/// The parameters of a QuantizeLinear or DequantizeLinear between f32 and u8, if one constant scale
/// and zero point serve the whole tensor. For s8 `codes`, those that mean the same in u8.
std::optional<Quantization> quantization_of(const Node& node, ElementType codes = ElementType::U8);

bool quantizes(const Node& node);
bool dequantizes(const Node& node);

/// s8 codes plus 128 as u8, or the reverse. With their zero points moved alike, they mean the same.
Tensor with_other_sign(const Tensor& bytes);

/// -1 unless the value is a tensor of known rank.
std::int64_t rank_of(const Value* value);

/// Adds a QuantizeLinear of the value.
Value* add_quantize(Patch& patch, Value* value, const Quantization& quantization);

/// Whether the node has an epilogue and still yields f32, so that more can be appended.
bool has_open_epilogue(const Node& node);

/// The same, if that may be steps as well as a quantization.
bool takes_steps(const Node& node);

/// Adds a copy of a fused node, with `more` after its epilogue and `operand`, if any, after its
/// inputs.
Value* extend_epilogue(Patch& patch, const Node& node, const Epilogue& more,
                       Value* operand = nullptr);
Value* extend_epilogue(Patch& patch, const Node& node, const Epilogue& more,
                       std::span<Value* const> operands);

}  // namespace ingot

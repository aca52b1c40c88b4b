// The inner loops of the elementwise kernels. Each `find` gives null where it has none.
#pragma once

#include "ir/element_type.h"
#include "ir/ops/elementwise/broadcast_loop.h"

namespace ingot::elementwise {

struct LoopData {
  std::array<const void*, BroadcastLoop::kMaxInputs> inputs;
  /// May be the memory of an input that is not broadcast.
  void* output;
};

/// Computes the output's elements [first, last).
using Loop = void (*)(const BroadcastLoop&, const LoopData&, std::int64_t first, std::int64_t last);

enum class Function {
  Add,
  Subtract,
  Multiply,
  Divide,
  Power,
  Minimum,
  Maximum,
  PRelu,
  Equal,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  And,
  Or,
  Xor,
  Not,
  Where,
  Abs,
  Negate,
  Ceil,
  Floor,
  Round,
  Reciprocal,
  Sqrt,
  Exp,
  Log,
  Erf,
  Sin,
  Cos,
  Softplus,
  Softsign,
  IsNan,
  IsInfinite,
  Square,
  Cube,
  FourthPower,
  PowerHalf,
  PowerMinusHalf,
  PowerMinusTwo,
};

/// For f32, in the CPU's widest vectors.
Loop find_vector_loop(Function function);

/// For integers, bool, and what has no vector form. `type` is that of the last input.
Loop find_plain_loop(Function function, ElementType type);

}  // namespace ingot::elementwise

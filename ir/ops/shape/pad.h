// Adding elements around a tensor, or removing them.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class PadMode { Constant, Reflect, Edge, Wrap };

constexpr auto names_of(PadMode /*mode*/) {
  return std::to_array<std::string_view>({"constant", "reflect", "edge", "wrap"});
}

/// Inputs: data, pads, constant_value, axes. The pads list what goes before each axis, then what
/// goes after. Negative ones remove elements, and do so before any are mirrored or repeated.
struct Pad {
  static constexpr std::string_view kName = "Pad";
  static constexpr Signature kSignature{.inputs = {2, 4}};

  PadMode mode = PadMode::Constant;

  static void fields(auto& self, auto& visit) { visit("mode", self.mode); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// A Pad's pads as if it listed every axis: `rank` before, then `rank` after.
Dims pads_of_every_axis(const Operands& in);

}  // namespace ingot

// Operators that repeat a tensor.
#pragma once

#include "ir/operator.h"
#include "ir/ops/shape/strided_view.h"

namespace ingot {

/// Inputs: data, and a shape to broadcast it with.
struct Expand {
  static constexpr std::string_view kName = "Expand";
  static constexpr Signature kSignature{.inputs = {2, 2},
                                        .traits = Trait::SelectsElements | Trait::Cheap};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Inputs: data, and the number of copies along each axis.
struct Tile {
  static constexpr std::string_view kName = "Tile";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = Trait::SelectsElements};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Tiling as a strided read, in which each axis becomes two: the copy, and the place within it.
StridedView tiled_view(const Extents& source, const Extents& target);

}  // namespace ingot

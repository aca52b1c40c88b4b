// Taking evenly spaced elements along some axes.
#pragma once

#include "ir/operator.h"
#include "ir/ops/shape/strided_view.h"

namespace ingot {

/// Inputs: data, starts, ends, axes, steps. Negative bounds count from the end, and all are
/// clamped.
struct Slice {
  static constexpr std::string_view kName = "Slice";
  static constexpr Signature kSignature{.inputs = {3, 5}, .traits = Trait::SelectsElements};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// The elements that a Slice reads. Nothing unless the data's shape and the other inputs' values
/// are known.
std::optional<StridedView> sliced_view(const Operands& in);

}  // namespace ingot

// The default bounds for each kind of model. docs/tolerances.md gives them with their reasons.
#pragma once

#include "compare/criteria.h"
#include "ir/graph.h"

namespace ingot {

/// The tolerance of ONNX's own tests.
inline constexpr double kOnnxRelative = 1e-3;
inline constexpr double kOnnxAbsolute = 1e-7;

/// Outputs far below ONNX's absolute tolerance, such as a saturated sigmoid's, magnify rounding but
/// still show a changed weight. Below kUnderflow kernels may flush them to zero.
inline constexpr double kTinyOutputSqnr = 30;
inline constexpr double kUnderflow = 1e-30;

/// The kind of difference that is to be expected between a model and its reference.
enum class Standard {
  Fp32,         ///< Rounding, against the original.
  StoredSmall,  ///< Rounding, against another program's outputs for a few nodes.
  StoredDeep,   ///< The same for many nodes.
  Float16,
  BFloat16,
  Int16,
  Requantized,  ///< A few layers that both sides compute in int8, perhaps a step apart.
  Int8,
  /// Stricter than Int8: what `quantize` accepts without a warning.
  GoodInt8,
};

std::string to_string(Standard standard);

/// `original` is null where the reference is stored outputs.
Standard choose_standard(const Model& candidate, const Model* original);

/// For an output of this type.
Criteria default_criteria(Standard standard, ElementType type);

}  // namespace ingot

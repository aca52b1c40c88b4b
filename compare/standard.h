// The default bounds for each kind of model. docs/tolerances.md gives them with their reasons.
#pragma once

#include "compare/criteria.h"
#include "compare/fitness.h"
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
  Int4,
};

std::string to_string(Standard standard);

/// For a model that `quantize` made in this mode, as its metadata names it.
Standard standard_of_mode(std::string_view mode);

/// `original` is null where the reference is stored outputs.
Standard choose_standard(const Model& candidate, const Model* original);

/// For an output of this type.
Criteria default_criteria(Standard standard, ElementType type);

/// What it asks beside the criteria. Nothing if it allows rounding in f32 alone.
std::optional<Fitness> fitness_of(Standard standard);

/// Ranked items are tied if their scores differ by less than this share of the list's range.
double tie_width(Standard standard);

}  // namespace ingot

// When an output is close enough. docs/commands.md gives the same table with its reasons.
#pragma once

#include "ir/graph.h"
#include "pipeline/verify/fidelity.h"

namespace ingot {

/// The kind of difference that is to be expected between a model and its reference.
enum class Standard {
  Fp32,         ///< Rounding, against the original.
  StoredSmall,  ///< Rounding, against another program's outputs for a few nodes.
  StoredDeep,   ///< The same for many nodes.
  Float16,
  BFloat16,
  Requantized,  ///< A few layers that both sides compute in int8, perhaps a step apart.
  Int8,
  /// Stricter than Int8: what `quantize` accepts without a warning.
  GoodInt8,
};

std::string to_string(Standard standard);

/// `original` is null where the reference is stored outputs.
Standard choose_standard(const Model& candidate, const Model* original);

/// What the user asks for. These take the place of the standard, for each output that one of them
/// applies to.
struct Thresholds {
  std::optional<double> min_sqnr;
  std::optional<double> min_agreement;
  std::optional<double> rtol;
  std::optional<double> atol;

  /// Raises Invalid for NaN, and for a value outside its range.
  void check() const;
};

struct OutputVerdict {
  std::string name;
  Fidelity fidelity;
  /// Each check that it failed, in words.
  std::vector<std::string> failures;
};

/// Measures and judges one output.
class OutputJudge {
 public:
  OutputJudge(const GraphOutput& output, Standard standard, const Thresholds& thresholds);

  void add(const Datum& reference, const Datum& candidate) { meter_.add(reference, candidate); }
  OutputVerdict verdict() const;

 private:
  std::string name_;
  ElementType type_;
  Standard standard_;
  Thresholds thresholds_;
  FidelityMeter meter_;
};

}  // namespace ingot

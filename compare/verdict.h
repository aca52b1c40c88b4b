// Whether an output is close enough, by its standard or by the user's thresholds.
#pragma once

#include "base/options.h"
#include "compare/breakdown.h"
#include "compare/standard.h"

namespace ingot {

struct OutputVerdict {
  std::string name;
  Fidelity fidelity;
  /// Each check that it failed, in words.
  std::vector<std::string> failures;
};

/// The one with the lowest SQNR. Null if none has a finite element.
const OutputVerdict* worst_of(const std::vector<OutputVerdict>& outputs);

/// What the user asks for. These take the place of the standard, for each output that one of them
/// applies to.
struct Thresholds {
  static constexpr OptionExtras kGroup{"BOUNDS"};

  std::optional<double> min_sqnr =
      option(min_sqnr, "--min-sqnr", "DB", "The least SQNR of each output", kGroup);
  std::optional<double> min_agreement = option(min_agreement, "--min-agreement", "F",
                                               "The least top-1 agreement, from 0 to 1", kGroup);
  std::optional<double> rtol =
      option(rtol, "--rtol", "X", "The relative tolerance of each element", kGroup);
  std::optional<double> atol =
      option(atol, "--atol", "X", "The absolute tolerance of each element", kGroup);

  /// Those that are set, as in "--rtol 0.01".
  std::vector<std::string> flags() const;

  /// Raises Invalid for NaN, and for a value outside its range.
  void check() const;

  /// Raises Invalid if the outputs passed, but one of these applied to none of them.
  void check_use(const std::vector<OutputVerdict>& outputs) const;
};

bool all_passed(const std::vector<OutputVerdict>& outputs);

/// Those of all outputs, each with the name of its own.
std::vector<std::string> failures_of(const std::vector<OutputVerdict>& outputs);

/// Measures and judges one output.
class OutputJudge {
 public:
  /// Whether the output holds scores for each token is seen from its name and its node.
  OutputJudge(const GraphOutput& output, Standard standard, const Thresholds& thresholds,
              BreakdownOptions breakdown = {});

  /// Takes the pooled figures alone, which is quicker.
  void add(const Datum& reference, const Datum& candidate) { meter_.add(reference, candidate); }
  /// Takes the breakdown too.
  void add(const Datum& reference, const Datum& candidate, const SampleTag& sample);
  OutputVerdict verdict() const;

 private:
  std::string name_;
  ElementType type_;
  Standard standard_;
  Thresholds thresholds_;
  FidelityMeter meter_;
  BreakdownMeter breakdown_;
};

}  // namespace ingot

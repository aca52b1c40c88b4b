// What a Judge says of an output, and the bounds that a user can set.
#pragma once

#include "base/options.h"
#include "compare/standard.h"

namespace ingot {

struct OutputVerdict {
  std::string name;
  Fidelity fidelity;
  /// Each check that it failed, in words.
  std::vector<std::string> failures;
};

/// The one with the lowest SQNR, among those that it judges. Null if none has a finite element.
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

  /// Nothing unless one of its two parts is set.
  std::optional<Tolerance> tolerance() const;

  /// Those that are set, as in "--rtol 0.01".
  std::vector<std::string> flags() const;

  /// Raises Invalid for NaN, and for a value outside its range.
  void check() const;

  /// Raises Invalid if the outputs passed, but one of these applied to none of them.
  void check_use(const std::vector<OutputVerdict>& outputs) const;
};

std::vector<std::string> names_of_outputs(const std::vector<OutputVerdict>& outputs);

bool all_passed(const std::vector<OutputVerdict>& outputs);

/// Those of all outputs, each with the name of its own.
std::vector<std::string> failures_of(const std::vector<OutputVerdict>& outputs);

/// Raises Invalid, naming the flag, unless the graph has this output.
void require_output(const Graph& graph, std::string_view flag, const std::string& name);

}  // namespace ingot

// The figures that belong to an output's kind, once for the terminal, the page and JSON.
#pragma once

#include "compare/verdict.h"

namespace ingot {

struct Figure {
  std::string_view key;
  double value;
  /// With its name, as in "mean IoU 98.2%".
  std::string text;
};

std::vector<Figure> kind_figures(const Fidelity& fidelity);

/// Their texts in one line.
std::string kind_text(const Fidelity& fidelity);

/// The outputs to show: of several states that passed, only the worst, named for all of them.
std::vector<OutputVerdict> with_one_state(std::vector<OutputVerdict> outputs);

}  // namespace ingot

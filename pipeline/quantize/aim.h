// What a plan has to reach: the user's budget, or else `verify`'s standard with room for new data.
#pragma once

#include "pipeline/quantize/budget.h"

namespace ingot {

/// How one plan did.
struct Trial {
  Scores fitted;
  /// Without outputs if no sample was held out.
  Scores held_out;
  /// Set if the plan fails on a sample, as where its error leads to a NaN. The figures are then
  /// void.
  std::exception_ptr error;

  const Scores& telling() const { return held_out.outputs.empty() ? fitted : held_out; }
};

struct Aim {
  const Budget& budget;
  /// For the outputs that the budget leaves free. Nothing if those may be as they are.
  std::optional<Standard> standard;
  /// Errors that are fed back build up over longer streams than the samples show.
  bool is_stream = false;
  /// Without it, the budget need only hold on these samples.
  bool has_margin = true;

  /// For each output, its noise over the most that it may have. 0 for one that is free. A bound
  /// on decisions tells only whether it holds, and gives a half or two.
  std::vector<double> excess(const Trial& trial) const;
};

}  // namespace ingot

// Checks a model, as this machine computes it, against what was stored with it.
#pragma once

#include "runtime/format/self_test.h"
#include "runtime/session.h"

namespace ingot {

struct ExpectationResult {
  std::string output;
  Baseline baseline = Baseline::Original;
  Criteria criteria;
  Fidelity fidelity;
  /// Each bound that it missed, in words.
  std::vector<std::string> failures;
};

struct SelfTestResult {
  /// One for each expectation, unless the model did not run.
  std::vector<ExpectationResult> checks;
  /// All in words, each naming its output.
  std::vector<std::string> failures;

  bool passed() const { return failures.empty(); }
};

/// Runs the sample once. A wrong result is no Error, and neither is a refusal of the sample.
SelfTestResult run_self_test(const SelfTest& test, Session& session);

}  // namespace ingot

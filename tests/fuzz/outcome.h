#pragma once

#include <gtest/gtest.h>

#include "base/text.h"
#include "tests/fuzz/targets/targets.h"

namespace ingot::fuzz {

/// `outcome` is a part of one of the target's refusals, or "accepted" for none.
inline testing::AssertionResult ends_as(std::string_view outcome, std::string_view target,
                                        std::string_view input) {
  const std::vector<std::string> refusals = run_target(target, input, std::chrono::seconds(20));
  const std::string found = refusals.empty() ? "accepted" : join(refusals, "; ");
  if (!outcome.empty() && found.find(outcome) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected \"" << outcome << "\", found: " << found;
}

}  // namespace ingot::fuzz

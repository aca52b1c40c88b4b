// What ingot-run did, and how it prints that.
#pragma once

#include "compare/verdict.h"
#include "runtime/cpu/instruction_set.h"
#include "runtime/run_self_test.h"

namespace ingot::cli {

struct RunOutput {
  std::string name;
  Tensor tensor;
  /// Where it was written, if anywhere.
  std::optional<std::string> file;
  /// If something was expected of it.
  std::optional<OutputVerdict> verdict;
};

struct RunOutcome {
  std::vector<RunOutput> outputs;
  /// These three are set under --expect.
  std::optional<Standard> standard;
  Thresholds thresholds;
  std::vector<std::string> failures;

  bool passed() const { return failures.empty(); }
};

struct SelfTestOutcome : SelfTestResult {
  std::string model_hash;
  InstructionSet instruction_set;
};

std::string summary(const RunOutcome& outcome);
std::string summary(const SelfTestOutcome& outcome);

/// docs/commands.md lists the keys, which never go away.
std::string json_text(const RunOutcome& outcome);
std::string json_text(const SelfTestOutcome& outcome);

}  // namespace ingot::cli

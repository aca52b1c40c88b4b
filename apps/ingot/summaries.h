// Each result as the text that a person reads.
#pragma once

#include "pipeline/reports/json.h"

namespace ingot::cli {

std::string summary(const OptimizeOutcome& result);
std::string summary(const QuantizeResult& result);
std::string summary(const CalibrateResult& result);
std::string summary(const VerifyOutcome& result);
std::string summary(const RunResult& result);
std::string summary(const BenchResult& result);
std::string summary(const InspectResult& result);
std::string summary(const Coverage& coverage);

std::string diagnosis_text(const Diagnosis& diagnosis);
std::string blame_text(const Blame& blame);
/// Names the output if the model has several.
std::string accuracy_text(const Accuracy& accuracy, std::size_t outputs);

/// What each pass changed, and why rewrites declined.
std::string explanation(const PassLog& passes);

}  // namespace ingot::cli

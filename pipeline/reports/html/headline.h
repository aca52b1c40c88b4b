// What the top of the page says about each job's result.
#pragma once

#include "pipeline/diagnose/diagnosis.h"
#include "pipeline/quantize/quantize.h"

namespace ingot {

enum class Outcome { Passed, Warning, Failed };

constexpr auto names_of(Outcome /*outcome*/) {
  return std::to_array<std::string_view>({"passed", "warning", "failed"});
}

/// One figure in large type.
struct HeadlineTile {
  std::string label;
  std::string value;
  std::string remark;
  /// The share of a bar that is filled.
  std::optional<double> share;
};

struct JudgedOutput {
  OutputVerdict verdict;
  Outcome outcome;
  std::string status;
};

struct Headline {
  std::string command;
  std::string model_file;
  /// Empty if the reference was stored outputs.
  std::string original_file;

  Outcome outcome = Outcome::Passed;
  std::string badge;
  std::string title;
  /// What the verdict rests on.
  std::string basis;
  std::vector<std::string> findings;
  std::vector<HeadlineTile> tiles;
  std::vector<JudgedOutput> outputs;
  PassLog passes;
};

Headline headline_of(const OptimizeRequest& request, const OptimizeOutcome& result);
Headline headline_of(const QuantizeRequest& request, const QuantizeResult& result);
Headline headline_of(const VerifyRequest& request, const VerifyOutcome& result,
                     const std::optional<ModelSize>& original, const ModelSize& model);

}  // namespace ingot

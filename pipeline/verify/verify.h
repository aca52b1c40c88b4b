// Checks that a model computes what its original does, or what was stored for it.
#pragma once

#include "compare/verdict.h"
#include "pipeline/data/dataset.h"
#include "pipeline/data/generated.h"
#include "pipeline/job.h"
#include "pipeline/verify/accuracy.h"
#include "runtime/cpu/instruction_set.h"

namespace ingot {

/// The gist of a verification under one instruction set.
struct IsaRun {
  InstructionSet instruction_set;
  /// Of the output for which it is lowest.
  std::optional<double> sqnr_db;
  /// Empty if it passed.
  std::vector<std::string> failures;
};

struct GeneratedInput {
  std::string name;
  /// In the order of the samples, each once.
  std::vector<Extents> shapes;
};

struct VerifyResult {
  Standard standard = Standard::Fp32;
  /// Rows count singly where the batch is free.
  std::int64_t samples = 0;
  bool generated = false;
  /// The model has int8 layers, and its original has none.
  bool has_ranges = false;
  /// What kept the outputs from being compared: other names, or a sample that the model refuses.
  std::vector<std::string> failures;
  std::vector<OutputVerdict> outputs;
  std::optional<Accuracy> accuracy;
  std::vector<GeneratedInput> generated_inputs;
  /// The one that these figures come from.
  InstructionSet instruction_set;
  /// With --all-isas, the runs of other processes, and then this one.
  std::vector<IsaRun> isa_runs;
  /// The request's, which take the place of the standard.
  Thresholds thresholds;
  /// For the diagnosis, which runs them again.
  std::vector<Sample> generated_samples;

  /// Under every instruction set that was tried.
  bool passed() const;
  /// Those above and the outputs', each naming its output.
  std::vector<std::string> all_failures() const;
  IsaRun as_isa_run() const;
};

/// A difference is a result. An Error means that there is no verdict, as with no samples.
VerifyResult verify_model(const VerifyRequest& request, const JobContext& context);

}  // namespace ingot

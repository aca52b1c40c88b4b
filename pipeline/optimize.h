// ONNX model to .ingot file or standard ONNX: import, specialize, simplify, fuse, check, write.
#pragma once

#include "base/staged_output.h"
#include "pipeline/check/check.h"
#include "pipeline/check/self_test_maker.h"
#include "pipeline/output_checks.h"

namespace ingot {

struct ModelSize {
  /// Of the file, and of the weights outside it.
  std::uintmax_t bytes = 0;
  std::size_t nodes = 0;
};

/// Of the model that was opened from this file.
ModelSize stored_size(const std::filesystem::path& path, const Graph& graph);

struct OptimizeResult {
  ModelSize before;
  ModelSize after;
  std::vector<std::string> frozen_inputs;
  /// One record for each pass that changed something or declined to.
  PassLog passes;
  /// It also fails if the self-test does.
  CheckResult check;
  std::optional<SelfTestSummary> self_test;

  bool is_written() const { return check.status != CheckStatus::Failed; }
};

/// A model that has been written under a hidden name, and checked.
struct Compiled {
  OptimizeResult result;
  /// As read back, where there is a check or a report. Otherwise it has no graph.
  Model model;
  /// Specialized, but with no pass applied. Kept only for the check.
  std::optional<Model> original;
  /// Its `commit` puts the file in place. Null if the check has failed.
  std::unique_ptr<StagedOutput> file;
};

/// The steps of `optimize_model`, for a job that does more between them. Keeps references to its
/// arguments.
class Compilation {
 public:
  /// Checks the output's name, and imports the model.
  Compilation(const CompileRequest& request, PassOptions passes, const JobContext& context);

  Model& model() { return made_.model; }
  const PassOptions& passes() const { return passes_; }

  /// `calibrated` is the recipe of the profiles, if they have one.
  void specialize(const std::optional<ImageRecipe>& calibrated = std::nullopt);
  /// Makes `write` compare its file with the model as it is now.
  void keep_original();
  void simplify();
  /// Does nothing for ONNX output, which has no place for Ingot's own nodes.
  void fuse(const SixteenBits& narrow = {});

  /// Each of these is the last step.
  Compiled write();
  /// For a model that differs from the original by design: the file has to compute what `model`
  /// does. The result has a check only if that fails.
  Compiled write_quantized();

 private:
  /// Leaves `model` without its graph.
  void store();
  void read_back();
  /// Runs the self-test, and removes the file if that or the check has failed.
  Compiled finish();
  void log(const PassLog& records);
  void try_self_test();

  const CompileRequest& request_;
  PassOptions passes_;
  const JobContext& context_;
  std::optional<SelfTestMaker> self_test_;
  Compiled made_;
};

/// The same request always gives the same bytes.
Compiled optimize_model(const OptimizeRequest& request, const JobContext& context);

/// The passes that `optimize_model` runs.
PassOptions passes_of(const OptimizeRequest& request, const JobContext& context);

/// Fixes the shapes and inputs that the request names, and records its options in the model.
/// Returns the frozen inputs.
std::vector<std::string> specialize_model(Model& model, const PassRequest& request,
                                          const ImageOptions& images, const Notes& notes);

bool writes_onnx(const CompileRequest& request);

/// What must not be overwritten.
JobInputs inputs_of(const CompileRequest& request);

/// A copy that shares the elements of constants.
Model clone(const Model& model);

}  // namespace ingot

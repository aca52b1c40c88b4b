// ONNX model to .ingot file or standard ONNX: import, specialize, simplify, fuse, check, write.
#pragma once

#include "ir/staged_output.h"
#include "passes/specialize.h"
#include "passes/stages.h"
#include "pipeline/check/check.h"
#include "pipeline/check/self_test_maker.h"
#include "pipeline/diagnose/blame/blame.h"

namespace ingot {

struct OptimizeRequest {
  std::filesystem::path model;
  /// Its ending, .ingot or .onnx, chooses the format.
  std::filesystem::path output;
  Specialization specialization;
  PassOptions passes;
  /// The recipe that the file stores for later commands.
  ImageFlags image_flags;
  /// For ONNX output. By default the source's, and at least 17.
  std::optional<std::int64_t> opset;
  /// Whether to compare the result with the original before it is written.
  bool check = true;
  /// The samples for that, in place of generated ones.
  std::filesystem::path check_data;
  StateLinks check_state;
  /// Where to write an HTML page about the result, if anywhere.
  std::filesystem::path report;
  std::optional<SelfTestRequest> self_test;
};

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
  /// For a failed check. It has no reproducer, since nothing is written.
  std::optional<Blame> blame;

  bool is_written() const { return check.status != CheckStatus::Failed; }
};

/// Hears a job's result just before its files take their places, which an exception prevents.
template <class Result>
using Announcement = std::function<void(const Result&)>;

/// The steps of `optimize_model`, for a job that does more between them.
class Compilation {
 public:
  /// Checks the output's name, and imports the model.
  Compilation(const OptimizeRequest& request, const JobContext& context);

  Model& model() { return model_; }

  void specialize();
  void simplify();
  /// Does nothing for ONNX output, which has no place for Ingot's own nodes.
  void fuse();
  /// Writes the file under a hidden name, checks it as read back, and drops it if it differs. Where
  /// there is a check or a report, `model` is then what was read back.
  OptimizeResult write();
  /// The same for a model that differs from the original by design: the file has to compute on
  /// this data what `model` does. The result has a check only if that fails.
  OptimizeResult write_quantized(const DataOptions& data);
  /// Gives the report and the file, where there are any, their names. Nothing that can fail may
  /// follow, so `announce` is called just before.
  void publish(const std::string& report_page, const std::function<void()>& announce);

 private:
  /// Leaves `model` without its graph.
  void store();
  void read_back();
  /// Runs the self-test, and removes the file if that or the check has failed.
  void self_test_or_drop();
  void log(const PassLog& records);
  void try_self_test();

  OptimizeRequest request_;
  JobContext context_;
  Model model_;
  /// Specialized, but with no pass applied. Kept only for the check.
  std::optional<Model> original_;
  std::optional<SelfTestMaker> self_test_;
  std::optional<StagedOutput> staged_;
  OptimizeResult result_;
};

/// The same request always gives the same bytes. After an error or a failed check, no model has
/// been written.
OptimizeResult optimize_model(OptimizeRequest request, const JobContext& context,
                              const Announcement<OptimizeResult>& announce = {});

/// Fixes the shapes and inputs that the request names, and records its options in the model.
/// Returns the frozen inputs.
std::vector<std::string> specialize_model(Model& model, const OptimizeRequest& request,
                                          const Notes& notes);

bool writes_onnx(const OptimizeRequest& request);

/// A copy that shares the elements of constants.
Model clone(const Model& model);

}  // namespace ingot

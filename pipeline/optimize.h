// ONNX model to .ingot file: import, specialize, simplify, fuse, write.
#pragma once

#include "passes/specialize.h"
#include "passes/stages.h"
#include "pipeline/data/dataset.h"
#include "pipeline/job.h"

namespace ingot {

struct OptimizeRequest {
  std::filesystem::path model;
  std::filesystem::path output;
  Specialization specialization;
  PassOptions passes;
  /// The recipe that the file stores for later commands.
  ImageFlags image_flags;
};

struct ModelSize {
  /// Of the file, and of the weights outside it.
  std::uintmax_t bytes = 0;
  std::size_t nodes = 0;
};

struct OptimizeResult {
  ModelSize before;
  ModelSize after;
  std::vector<std::string> frozen_inputs;
  /// One record for each pass that changed something or declined to.
  PassLog passes;
};

/// The steps of `optimize_model`, for a job that does more between them.
class Compilation {
 public:
  /// Checks the output's name, and imports the model.
  Compilation(const OptimizeRequest& request, const JobContext& context);

  Model& model() { return model_; }

  /// Specializes too.
  void simplify();
  void fuse();
  OptimizeResult write();

 private:
  void log(const PassLog& records);

  OptimizeRequest request_;
  Notes notes_;
  Model model_;
  OptimizeResult result_;
};

/// The same request always gives the same bytes. After an error there is no output file.
OptimizeResult optimize_model(const OptimizeRequest& request, const JobContext& context);

/// A copy that shares the elements of constants.
Model clone(const Model& model);

}  // namespace ingot

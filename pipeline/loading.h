// A model that is ready to run fast, with no file written on the way.
#pragma once

#include "ir/files.h"
#include "pipeline/optimize.h"
#include "runtime/format/loader.h"
#include "runtime/session.h"

namespace ingot {

struct LoadRequest {
  /// Its model, specialization and passes apply.
  OptimizeRequest options;
  /// The content of an ONNX or .ingot file, in place of the path. It may go once the model is made.
  std::optional<SharedBytes> bytes;
  /// Whether an ONNX model goes through the passes. Its result is not checked.
  bool optimize = true;
  /// Of an .ingot file.
  Storage storage = Storage::Copy;
};

/// Whether the model that `load_model` gives has its constants to itself.
Constants constants_of(const LoadRequest& request);

/// Raises Invalid for options that do not apply to the model.
Model load_model(const LoadRequest& request, const JobContext& context);

}  // namespace ingot

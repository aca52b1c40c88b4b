// What every job shares. A job takes a request, returns a result, and prints nothing.
#pragma once

#include <filesystem>

#include "importer/onnx/coverage.h"
#include "passes/stages.h"

namespace ingot {

struct KernelEntry;

/// Hears that `done` of `total` steps of an activity, which a literal names, are over. It may throw
/// to stop the job.
using Progress =
    std::function<void(std::string_view activity, std::size_t done, std::size_t total)>;

struct JobContext {
  const Registry* registry = &Registry::builtin();
  /// 0 means one for each CPU that this process may use.
  int threads = 0;
  Notes notes = [](const std::string&) {};
  Progress progress = [](std::string_view, std::size_t, std::size_t) {};
  /// The kernels of a model that is checked against its original: see `SessionOptions`.
  const std::vector<KernelEntry>* kernel_table = nullptr;
  /// Gives what runs in each pass's place. May be empty.
  PassWrapper pass_wrapper;

  /// For work whose notes have been given before.
  JobContext without_notes() const;
};

/// Loads an .ingot file, and imports any other as ONNX with no pass applied.
Model open_model(const std::filesystem::path& path, const JobContext& context);

/// The same, but raises Invalid for an .ingot file.
Model open_onnx_model(const std::filesystem::path& path, const JobContext& context);

/// All that keeps an ONNX model from being opened.
Coverage cover_model(const std::filesystem::path& path, const JobContext& context);

}  // namespace ingot

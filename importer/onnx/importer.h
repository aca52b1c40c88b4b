// ONNX model to graph. The graph computes what the file says, with no pass applied.
#pragma once

#include <filesystem>

#include "base/files.h"
#include "ir/graph.h"
#include "ir/registry.h"

namespace ingot {

struct ImportOptions {
  const Registry* registry = &Registry::builtin();
  /// Hears of rules that the file bends.
  Notes notes;
};

/// Every error names the file. Each dynamic dimension of an input becomes its own symbol, and an
/// initializer that is also an input becomes that input's default.
Model import_onnx(const std::filesystem::path& path, const ImportOptions& options = {});

/// The same for a file's content, of which it keeps nothing. External data is looked up in the
/// working folder.
Model import_onnx(const SharedBytes& file, const ImportOptions& options = {});

/// The files in which the model keeps tensors.
std::vector<std::filesystem::path> external_data_files(const std::filesystem::path& path);

}  // namespace ingot

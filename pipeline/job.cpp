#include "pipeline/job.h"

#include "importer/onnx/importer.h"
#include "runtime/format/loader.h"

namespace ingot {

namespace fs = std::filesystem;

Model open_model(const fs::path& path, const JobContext& context) {
  return path.extension() == ".ingot" ? load_ingot(path, *context.registry)
                                      : open_onnx_model(path, context);
}

Model open_onnx_model(const fs::path& path, const JobContext& context) {
  require(path.extension() != ".ingot", "{} is an .ingot file, but an ONNX model is needed here",
          quote(path.string()));
  try {
    return import_onnx(path, {context.registry, context.notes});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    unsupported("{}; `ingot ops {}` lists all that is unsupported", error.what(),
                printable(path.string()));
  }
}

void require_apart(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code missing;
  // Empty unless the output exists.
  fs::path place = fs::canonical(output, missing);
  for (; place.has_relative_path(); place = place.parent_path()) {
    for (const fs::path& input : inputs) {
      require(!fs::equivalent(place, input, missing),
              "the output {} would overwrite the input {}; choose another name",
              quote(output.string()), quote(input.string()));
    }
  }
}

}  // namespace ingot

#include "pipeline/job.h"

#include "base/file_kind.h"
#include "base/shell_word.h"
#include "importer/onnx/importer.h"
#include "runtime/format/loader.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

void require_onnx(const fs::path& path) {
  require(!is_ingot_file(path), "{} is an .ingot file, but an ONNX model is needed here",
          quote(path.string()));
}

}  // namespace

JobContext JobContext::without_notes() const {
  JobContext quiet = *this;
  quiet.notes = JobContext().notes;
  return quiet;
}

Model open_model(const fs::path& path, const JobContext& context) {
  return is_ingot_file(path) ? load_ingot(path, *context.registry) : open_onnx_model(path, context);
}

Model open_onnx_model(const fs::path& path, const JobContext& context) {
  require_onnx(path);
  try {
    return import_onnx(path, {context.registry, context.notes});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    unsupported("{}; `ingot ops {}` lists all that is unsupported", error.what(), shell_path(path));
  }
}

Coverage cover_model(const fs::path& path, const JobContext& context) {
  require_onnx(path);
  return check_coverage(path, {context.registry, context.notes});
}

}  // namespace ingot

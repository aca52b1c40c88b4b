#include "pipeline/output_checks.h"

#include <algorithm>

#include "base/file_kind.h"
#include "base/output_guard.h"
#include "importer/onnx/importer.h"
#include "importer/samples/data_files.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> weights_of(const fs::path& model) {
  if (model.empty() || is_ingot_file(model)) return {};
  return external_data_files(model);
}

}  // namespace

void protect_inputs(const std::vector<fs::path>& outputs, const JobInputs& inputs) {
  if (std::ranges::none_of(outputs, is_taken)) return;
  require_apart(outputs, inputs.models);
  require_apart(outputs, inputs.other_files);
  for (const fs::path& data : inputs.data) require_apart(outputs, all_data_files(data));
  for (const fs::path& model : inputs.models) require_apart(outputs, weights_of(model));
}

void require_writable(const fs::path& output) { const AtomicFile trial(output); }

}  // namespace ingot

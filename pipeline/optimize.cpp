#include "pipeline/optimize.h"

#include "exporter/ingot_writer.h"
#include "ir/output_guard.h"
#include "pipeline/provenance.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

void check_output(const OptimizeRequest& request) {
  const fs::path& output = request.output;
  require_apart(output, {request.model});
  if (output.extension() == ".onnx") {
    unsupported("writing ONNX is not supported yet; give the output the ending .ingot");
  }
  require(output.extension() == ".ingot", "the output {} must end in .ingot",
          quote(output.string()));
  // Fails now, and not after all the work, if the folder takes no file.
  const AtomicFile trial(output);
}

/// A file that is smaller than its weights keeps them outside.
std::uintmax_t stored_bytes(const fs::path& path, const Graph& graph) {
  std::uintmax_t weights = 0;
  for (const Value* constant : graph.constants()) weights += constant->constant()->byte_size();
  const std::uintmax_t file = fs::file_size(path);
  return file < weights / 2 ? file + weights : file;
}

}  // namespace

Model clone(const Model& model) { return {model.graph.clone(), model.metadata}; }

Compilation::Compilation(const OptimizeRequest& request, const JobContext& context)
    : request_(request), notes_(context.notes) {
  check_output(request);
  model_ = open_onnx_model(request.model, context);
  result_.before = {stored_bytes(request.model, model_.graph), count_nodes(model_.graph)};
}

void Compilation::simplify() {
  const auto frozen = specialize(model_.graph, request_.specialization, notes_);
  for (const auto& [name, value] : frozen) result_.frozen_inputs.push_back(name);
  record_options(model_, request_.specialization, request_.passes, frozen);
  record_half_floats(model_);
  record_image_recipe(model_, with_flags({}, request_.image_flags));
  log(ingot::simplify(model_.graph, request_.passes));
}

void Compilation::fuse() { log(ingot::fuse(model_.graph, request_.passes)); }

OptimizeResult Compilation::write() {
  write_ingot(model_, request_.output);
  result_.after = {fs::file_size(request_.output), count_nodes(model_.graph)};
  return result_;
}

void Compilation::log(const PassLog& records) {
  for (const PassRecord& record : records) {
    if (record.changes == 0 && record.declined.empty()) continue;
    auto known = std::ranges::find(result_.passes, record.name, &PassRecord::name);
    if (known == result_.passes.end()) known = result_.passes.insert(known, {record.name});
    known->changes += record.changes;
    known->declined.insert(record.declined.begin(), record.declined.end());
  }
}

OptimizeResult optimize_model(const OptimizeRequest& request, const JobContext& context) {
  Compilation compilation(request, context);
  compilation.simplify();
  compilation.fuse();
  return compilation.write();
}

}  // namespace ingot

#include "pipeline/optimize.h"

#include "base/file_kind.h"
#include "exporter/ingot_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "importer/onnx/importer.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/precision.h"
#include "passes/zero_padding.h"
#include "pipeline/embedded_recipe.h"
#include "pipeline/provenance.h"
#include "runtime/format/loader.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

void check_output(const CompileRequest& request) {
  const fs::path& output = request.output;
  protect_inputs({output}, inputs_of(request));
  require(writes_onnx(request) || has_ending(output, ".ingot"),
          "the output {} must end in .ingot or .onnx", quote(output.string()));
  require(writes_onnx(request) || !request.opset, "--opset needs an output that ends in .onnx");
  require(!request.has_self_test() || !writes_onnx(request),
          "--self-test needs an output that ends in .ingot");
  require(!request.embed_preprocess || !writes_onnx(request),
          "--embed-preprocess needs an output that ends in .ingot");
  require_writable(output);
}

OnnxOptions onnx_options(const CompileRequest& request) {
  return {.opset = request.opset,
          .fix_output_sizes = !request.passes.sizes.empty() || !request.passes.values.empty()};
}

/// A model that was renamed still keeps its weights under the old name.
void protect_source_weights(const CompileRequest& request, const StagedOutput& staged) {
  if (!fs::exists(external_data_path(staged.path()))) return;
  protect_inputs({external_data_path(request.output)}, inputs_of(request));
}

}  // namespace

ModelSize stored_size(const fs::path& path, const Graph& graph) {
  std::uintmax_t weights = 0;
  for (const Value* constant : graph.constants()) weights += constant->constant()->byte_size();
  const std::uintmax_t file = fs::file_size(path);
  // A file that is smaller than its weights keeps them outside.
  return {file < weights / 2 ? file + weights : file, count_nodes(graph)};
}

bool writes_onnx(const CompileRequest& request) { return has_ending(request.output, ".onnx"); }

Model clone(const Model& model) { return {model.graph.clone(), model.metadata}; }

JobInputs inputs_of(const CompileRequest& request) {
  return {{request.model}, {request.data.source.path, request.self_test_data.path}};
}

std::vector<std::string> specialize_model(Model& model, const PassRequest& request,
                                          const ImageOptions& images, const Notes& notes) {
  const Specialization specialization{request.sizes.shapes,
                                      request.sizes.dims,
                                      request.values,
                                      {request.kept_inputs.begin(), request.kept_inputs.end()}};
  if (request.skip_padding) zero_padded_tokens(model);
  const auto frozen = specialize(model.graph, specialization, notes);
  record_options(model, specialization, {request.disabled}, frozen);
  record_half_floats(model);
  record_image_recipe(model, images.applied_to({}));
  std::vector<std::string> names;
  for (const auto& [name, value] : frozen) names.push_back(name);
  return names;
}

Compilation::Compilation(const CompileRequest& request, PassOptions passes,
                         const JobContext& context)
    : request_(request), passes_(std::move(passes)), context_(context) {
  check_output(request);
  made_.model = open_onnx_model(request.model, context);
  // Fails now for an opset that cannot be written.
  written_opset(made_.model, onnx_options(request));
  made_.result.before = stored_size(request.model, made_.model.graph);
}

void Compilation::specialize(const std::optional<ImageRecipe>& calibrated) {
  PassRequest recorded = request_.passes;
  recorded.disabled = passes_.disabled;
  made_.result.frozen_inputs =
      specialize_model(made_.model, recorded, request_.data.images, context_.notes);
  const ImageOptions& images = request_.data.images;
  if (calibrated) record_image_recipe(made_.model, images.applied_to(*calibrated));
  if (request_.embed_preprocess)
    embed_recipe(made_.model, calibrated || images.state_scale(recorded_image_recipe(made_.model)));
  record_state(made_.model, request_.data.state);
  if (!request_.has_self_test()) return;
  DataOptions sample = request_.data;
  sample.source = request_.self_test_data;
  self_test_.emplace(made_.model, sample, context_);
  record_self_test(made_.model, !self_test_->named_sample());
}

void Compilation::keep_original() { made_.original = clone(made_.model); }

void Compilation::simplify() { log(ingot::simplify(made_.model.graph, passes_)); }

void Compilation::fuse(const SixteenBits& narrow) {
  const auto dequantizes = [](const Node& node) { return node.op().is<DequantizeLinear>(); };
  const Standard standard = choose_standard(made_.model, nullptr);
  const bool is_meant_coarse = standard == Standard::Int8 || standard == Standard::Int4;
  if (self_test_ && !narrow.layers.empty() &&
      !(is_meant_coarse && any_node(made_.model.graph, dequantizes))) {
    self_test_->set_standard(is_meant_coarse ? Standard::Int16 : standard);
  } else if (self_test_ && has_recorded_quantization(made_.model)) {
    self_test_->set_quantized(made_.model.graph);
  }
  if (!writes_onnx(request_)) log(ingot::fuse(made_.model.graph, passes_, narrow));
}

void Compilation::store() {
  made_.file = std::make_unique<StagedOutput>(request_.output);
  const StagedOutput& staged = *made_.file;
  std::size_t nodes = count_nodes(made_.model.graph);
  if (writes_onnx(request_)) {
    nodes = write_onnx(made_.model, staged.path(), onnx_options(request_));
    protect_source_weights(request_, staged);
  } else if (self_test_) {
    const SelfTest test = self_test_->make(made_.model.graph, model_hash(request_.model));
    write_ingot(made_.model, staged.path(), &test);
  } else {
    write_ingot(made_.model, staged.path());
  }
  made_.model.graph = Graph();
  made_.result.after = {staged.bytes(), nodes};
}

void Compilation::read_back() { made_.model = open_model(made_.file->path(), {context_.registry}); }

Compiled Compilation::finish() {
  if (self_test_ && made_.result.is_written()) try_self_test();
  if (!made_.result.is_written()) made_.file.reset();
  return std::move(made_);
}

Compiled Compilation::write() {
  store();
  if (made_.original || !request_.report.empty()) read_back();
  if (made_.original) {
    made_.result.check = check_against_original(*made_.original, made_.model, request_, context_);
  }
  return finish();
}

Compiled Compilation::write_quantized() {
  const Model planned = clone(made_.model);
  store();
  read_back();
  const CheckResult check = check_copy(planned, made_.model, request_, context_.without_notes());
  if (check.status == CheckStatus::Failed) {
    made_.result.check.status = check.status;
    for (const std::string& finding : check.findings) {
      made_.result.check.findings.push_back("the file differs from the model that was measured: " +
                                            finding);
    }
  }
  return finish();
}

void Compilation::try_self_test() {
  IngotFile written = load_whole_ingot(made_.file->path(), *context_.registry);
  Session session(std::make_shared<const Program>(std::move(written.model)),
                  {.threads = context_.threads, .kernel_table = context_.kernel_table});
  const SelfTest& test = written.self_test.value();
  const SelfTestResult result = run_self_test(test, session);
  made_.result.self_test = {test.model_hash, self_test_->named_sample(), result};
  if (result.passed()) return;
  made_.result.check = {CheckStatus::Failed, made_.result.check.samples};
  for (const std::string& failure : result.failures) {
    made_.result.check.findings.push_back("self-test: " + failure);
  }
}

void Compilation::log(const PassLog& records) {
  for (const PassRecord& record : records) {
    if (record.changes == 0 && record.declined.empty()) continue;
    auto known = std::ranges::find(made_.result.passes, record.name, &PassRecord::name);
    if (known == made_.result.passes.end())
      known = made_.result.passes.insert(known, {record.name});
    known->changes += record.changes;
    known->declined.insert(record.declined.begin(), record.declined.end());
  }
}

PassOptions passes_of(const OptimizeRequest& request, const JobContext& context) {
  PassOptions passes{request.passes.disabled, context.pass_wrapper};
  // Other runtimes compute half floats in their own way.
  if (writes_onnx(request)) passes.disabled.emplace(kWidenHalfPass);
  return passes;
}

Compiled optimize_model(const OptimizeRequest& request, const JobContext& context) {
  require(!request.no_check || request.data.source.empty(),
          "--data is for the check, so it does not go with --no-check");
  Compilation compilation(request, passes_of(request, context), context);
  compilation.specialize();
  if (!request.no_check) compilation.keep_original();
  compilation.simplify();
  compilation.fuse();
  return compilation.write();
}

}  // namespace ingot

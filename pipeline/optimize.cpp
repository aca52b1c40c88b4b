#include "pipeline/optimize.h"

#include "exporter/ingot_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "importer/onnx/importer.h"
#include "ir/file_kind.h"
#include "ir/precision.h"
#include "pipeline/diagnose/blame/culprit.h"
#include "pipeline/output_checks.h"
#include "pipeline/provenance.h"
#include "pipeline/reports/html/report.h"
#include "runtime/format/loader.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

JobInputs inputs_of(const OptimizeRequest& request) {
  return {{request.model},
          {request.check_data, request.self_test ? request.self_test->data.path : fs::path()}};
}

void check_output(const OptimizeRequest& request) {
  const fs::path& output = request.output;
  protect_inputs({output}, inputs_of(request));
  require(writes_onnx(request) || has_ending(output, ".ingot"),
          "the output {} must end in .ingot or .onnx", quote(output.string()));
  require(writes_onnx(request) || !request.opset, "--opset needs an output that ends in .onnx");
  require(!request.self_test || !writes_onnx(request),
          "--self-test needs an output that ends in .ingot");
  require_writable(output);
  check_report_path(request);
}

OnnxOptions onnx_options(const OptimizeRequest& request) {
  const Specialization& fixed = request.specialization;
  return {
      .opset = request.opset,
      .fix_output_sizes = !fixed.shapes.empty() || !fixed.dims.empty() || !fixed.values.empty()};
}

/// A model that was renamed still keeps its weights under the old name.
void protect_source_weights(const OptimizeRequest& request, const StagedOutput& staged) {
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

bool writes_onnx(const OptimizeRequest& request) { return has_ending(request.output, ".onnx"); }

Model clone(const Model& model) { return {model.graph.clone(), model.metadata}; }

std::vector<std::string> specialize_model(Model& model, const OptimizeRequest& request,
                                          const Notes& notes) {
  const auto frozen = specialize(model.graph, request.specialization, notes);
  record_options(model, request.specialization, request.passes, frozen);
  record_half_floats(model);
  record_image_recipe(model, with_flags({}, request.image_flags));
  std::vector<std::string> names;
  for (const auto& [name, value] : frozen) names.push_back(name);
  return names;
}

Compilation::Compilation(const OptimizeRequest& request, const JobContext& context)
    : request_(request), context_(context) {
  check_output(request);
  model_ = open_onnx_model(request.model, context);
  // Fails now for an opset that cannot be written.
  written_opset(model_, onnx_options(request));
  result_.before = stored_size(request.model, model_.graph);
}

void Compilation::specialize() {
  result_.frozen_inputs = specialize_model(model_, request_, context_.notes);
  if (request_.check) original_ = clone(model_);
  if (request_.self_test) {
    self_test_.emplace(model_, *request_.self_test, context_);
    record_self_test(model_, !self_test_->named_sample());
  }
}

void Compilation::simplify() { log(ingot::simplify(model_.graph, request_.passes)); }

void Compilation::fuse() {
  if (self_test_ && has_recorded_quantization(model_)) self_test_->set_quantized(model_.graph);
  if (!writes_onnx(request_)) log(ingot::fuse(model_.graph, request_.passes));
}

void Compilation::store() {
  const StagedOutput& staged = staged_.emplace(request_.output);
  std::size_t nodes = count_nodes(model_.graph);
  if (writes_onnx(request_)) {
    nodes = write_onnx(model_, staged.path(), onnx_options(request_));
    protect_source_weights(request_, staged);
  } else if (self_test_) {
    const SelfTest test = self_test_->make(model_.graph, model_hash(request_.model));
    write_ingot(model_, staged.path(), &test);
  } else {
    write_ingot(model_, staged.path());
  }
  model_.graph = Graph();
  result_.after = {staged.bytes(), nodes};
}

void Compilation::read_back() { model_ = open_model(staged_.value().path(), {context_.registry}); }

void Compilation::self_test_or_drop() {
  if (self_test_ && result_.is_written()) try_self_test();
  if (!result_.is_written()) staged_.reset();
}

OptimizeResult Compilation::write() {
  store();
  if (original_ || !request_.report.empty()) read_back();
  if (original_) {
    const DataOptions data{request_.check_data, request_.image_flags, request_.check_state};
    result_.check = check_against_original(*original_, model_, data, context_);
  }
  self_test_or_drop();
  if (const std::optional<Sample>& sample = result_.check.failed_sample) {
    const Route route{writes_onnx(request_) ? Route::End::Onnx : Route::End::Ingot,
                      request_.passes};
    result_.blame = find_culprit({*original_, model_, route, *sample}, context_);
  }
  return result_;
}

OptimizeResult Compilation::write_quantized(const DataOptions& data) {
  const Model planned = clone(model_);
  store();
  read_back();
  JobContext quiet = context_;
  quiet.notes = [](const std::string& /*said of this data before*/) {};
  const CheckResult check = check_copy(planned, model_, data, quiet);
  if (check.status == CheckStatus::Failed) {
    result_.check.status = check.status;
    for (const std::string& finding : check.findings) {
      result_.check.findings.push_back("the file differs from the model that was measured: " +
                                       finding);
    }
  }
  self_test_or_drop();
  return result_;
}

void Compilation::publish(const std::string& report_page, const std::function<void()>& announce) {
  std::optional<StagedOutput> report;
  if (!request_.report.empty()) write_file(report.emplace(request_.report).path(), report_page);
  if (staged_) staged_->require_room();
  announce();
  if (report) report->commit();
  if (staged_) staged_->commit();
}

void Compilation::try_self_test() {
  IngotFile written = load_whole_ingot(staged_.value().path(), *context_.registry);
  Session session(std::make_shared<const Program>(std::move(written.model)),
                  {.threads = context_.threads, .kernel_table = context_.kernel_table});
  const SelfTest& test = written.self_test.value();
  const SelfTestResult result = run_self_test(test, session);
  result_.self_test = {test.model_hash, self_test_->named_sample(), result};
  if (result.passed()) return;
  result_.check = {CheckStatus::Failed, result_.check.samples};
  for (const std::string& failure : result.failures) {
    result_.check.findings.push_back("self-test: " + failure);
  }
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

OptimizeResult optimize_model(OptimizeRequest request, const JobContext& context,
                              const Announcement<OptimizeResult>& announce) {
  // Other runtimes compute half floats in their own way.
  if (writes_onnx(request)) request.passes.disabled.emplace(kWidenHalfPass);
  Compilation compilation(request, context);
  compilation.specialize();
  compilation.simplify();
  compilation.fuse();
  OptimizeResult result = compilation.write();
  std::string page;
  if (!request.report.empty()) {
    page = report_page(request, result, std::move(compilation.model()), context);
  }
  compilation.publish(page, [&] {
    if (announce) announce(result);
  });
  return result;
}

}  // namespace ingot

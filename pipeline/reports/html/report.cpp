#include "pipeline/reports/html/report.h"

#include "ir/file_kind.h"
#include "ir/files.h"
#include "pipeline/output_checks.h"
#include "pipeline/reports/html/page_data.h"
#include "pipeline/reports/html/page_files.h"
#include "pipeline/verify/comparison.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

/// The job has made every note about these models and samples already.
JobContext without_notes(JobContext context) {
  context.notes = [](const std::string& /*note*/) {};
  return context;
}

std::string page_of(const Headline& headline, StudySubject subject, const JobContext& context) {
  const Study study(std::move(subject), without_notes(context));
  nlohmann::json page;
  add_verdict(headline, study, page);
  add_graphs(headline, study, page);
  add_layers(study, page);
  add_histograms(study, page);
  return fill_template(page_files(), "page.html", page);
}

StudySubject subject_of(const OptimizeRequest& request, Model model, DataOptions data,
                        const JobContext& context) {
  const JobContext quiet = without_notes(context);
  Model original = open_onnx_model(request.model, quiet);
  specialize_model(original, request, quiet.notes);
  return {std::move(original), std::move(model), std::move(data)};
}

void check_path(const fs::path& report, const JobInputs& inputs) {
  if (report.empty()) return;
  protect_inputs({report}, inputs);
  require(has_ending(report, ".html") || has_ending(report, ".htm"),
          "the report {} must end in .html", quote(report.string()));
  require_writable(report);
}

}  // namespace

void check_report_path(const OptimizeRequest& request) {
  const fs::path self_test_data = request.self_test ? request.self_test->data.path : fs::path();
  check_path(request.report,
             {{request.model}, {request.check_data, self_test_data}, {request.output}});
}

void check_report_path(const QuantizeRequest& request) {
  JobInputs inputs{.data = {request.data}, .other_files = request.profiles};
  inputs.other_files.push_back(request.labels);
  check_path(request.optimize.report, inputs);
}

void check_report_path(const VerifyRequest& request) {
  check_path(request.report,
             {{request.original, request.model}, {request.data.path}, {request.labels}});
}

std::string report_page(const OptimizeRequest& request, const OptimizeResult& result, Model model,
                        const JobContext& context) {
  const DataOptions data{request.check_data, request.image_flags, request.check_state};
  return page_of(headline_of(request, result), subject_of(request, std::move(model), data, context),
                 context);
}

std::string report_page(const QuantizeRequest& request, const QuantizeResult& result, Model model,
                        const Profile* calibration, const JobContext& context) {
  const DataOptions data{request.data, request.optimize.image_flags, request.state};
  StudySubject subject = subject_of(request.optimize, std::move(model), data, context);
  subject.calibration = calibration;
  subject.float_layers.emplace();
  for (const LayerPlan& layer : result.plan.layers) {
    if (layer.is_quantized()) continue;
    subject.float_layers->push_back({layer.name, layer.float_reason, layer.work_share});
  }
  for (const LayerHarm& harm : result.harms) {
    subject.harms[result.plan.layers[harm.layer].name] = sqnr_of(1, std::ranges::max(harm.noise));
  }
  return page_of(headline_of(request, result), std::move(subject), context);
}

void write_report(const VerifyRequest& request, const VerifyResult& result,
                  const JobContext& context) {
  const JobContext quiet = without_notes(context);
  StudySubject subject{.model = open_model(request.model, quiet),
                       .data = request.data,
                       .sizes = request.sizes,
                       .errors = result.diagnosis.layers};
  std::optional<ModelSize> original_size;
  if (!request.original.empty()) {
    const Model& original = subject.original.emplace(open_onnx_model(request.original, quiet));
    original_size = stored_size(request.original, original.graph);
    if (interface_differences(original, subject.model).empty()) {
      adopt_input_sizes(original.graph, subject.model.graph);
    }
  }
  const Headline headline =
      headline_of(request, result, original_size, stored_size(request.model, subject.model.graph));
  write_file(request.report, page_of(headline, std::move(subject), context));
}

}  // namespace ingot

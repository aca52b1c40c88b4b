#include "pipeline/reports/html/report.h"

#include "pipeline/embedded_recipe.h"
#include "pipeline/reports/html/page_data.h"
#include "pipeline/reports/html/template.h"
#include "pipeline/verify/comparison.h"

namespace ingot {
namespace {

std::string page_of(const Headline& headline, StudySubject subject, const JobContext& context) {
  const Study study(std::move(subject), context.without_notes());
  nlohmann::json page;
  add_verdict(headline, study, page);
  add_exhibits(study, page);
  add_graphs(headline, study, page);
  add_layers(study, page);
  add_histograms(study, page);
  return fill_page(std::move(page));
}

StudySubject subject_of(const CompileRequest& request, Model model, const JobContext& context) {
  const JobContext quiet = context.without_notes();
  Model original = open_onnx_model(request.model, quiet);
  specialize_model(original, request.passes, request.data.images, quiet.notes);
  embed_recipe_like(model, original);
  return {std::move(original), std::move(model), request.data, request.kinds};
}

}  // namespace

std::string report_page(const OptimizeRequest& request, const OptimizeOutcome& result, Model model,
                        const JobContext& context) {
  return page_of(headline_of(request, result), subject_of(request, std::move(model), context),
                 context);
}

std::string report_page(const QuantizeRequest& request, const QuantizeResult& result, Model model,
                        const Profile* calibration, const JobContext& context) {
  StudySubject subject = subject_of(request, std::move(model), context);
  subject.calibration = calibration;
  subject.float_layers.emplace();
  for (const LayerPlan& layer : result.plan.layers) {
    if (layer.is_quantized()) continue;
    subject.float_layers->push_back({layer.name, layer.reason, layer.work_share});
  }
  for (const LayerHarm& harm : result.harms) {
    subject.harms[result.plan.layers[harm.layer].name] = sqnr_of(1, std::ranges::max(harm.noise));
  }
  return page_of(headline_of(request, result), std::move(subject), context);
}

std::string report_page(const VerifyRequest& request, const VerifyOutcome& result,
                        const JobContext& context) {
  const JobContext quiet = context.without_notes();
  StudySubject subject{.model = open_model(request.model, quiet),
                       .data = request.data,
                       .kinds = request.kinds,
                       .sizes = request.sizes,
                       .errors = result.diagnosis.layers};
  std::optional<ModelSize> original_size;
  if (!request.original.empty()) {
    Model& original = subject.original.emplace(open_onnx_model(request.original, quiet));
    original_size = stored_size(request.original, original.graph);
    embed_recipe_like(subject.model, original);
    if (interface_differences(original, subject.model).empty()) {
      adopt_input_sizes(original.graph, subject.model.graph);
    }
  }
  const Headline headline =
      headline_of(request, result, original_size, stored_size(request.model, subject.model.graph));
  return page_of(headline, std::move(subject), context);
}

}  // namespace ingot

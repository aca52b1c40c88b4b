#include "pipeline/quantize.h"

#include "ir/output_guard.h"
#include "pipeline/calibrate.h"
#include "pipeline/provenance.h"
#include "pipeline/verify/comparison.h"

namespace ingot {
namespace {

/// Enough for a first look, and quick beside calibration. `verify` takes any number.
constexpr std::int64_t kComparedSamples = 64;

void measure_fidelity(Comparison& comparison, const Dataset& data, const JobContext& context,
                      QuantizeResult& result) {
  const std::int64_t total = std::min(kComparedSamples, result.calibration_samples);
  for (std::size_t index = 0; result.compared_samples < total; ++index) {
    const Sample sample = data.read(index);
    comparison.add(comparison.run_original(sample), comparison.run_candidate(sample));
    result.compared_samples += sample.rows;
    context.progress("comparing", std::min(result.compared_samples, total), total);
  }
  result.outputs = comparison.verdicts();
}

std::vector<std::string> warnings_for(const QuantizeResult& result) {
  std::vector<std::string> warnings;
  if (result.layers.int8_layers == 0) {
    warnings.emplace_back("no layer was quantized, so the model is no smaller and no faster");
  }
  for (const OutputVerdict& output : result.outputs) {
    if (output.failures.empty()) continue;
    warnings.push_back(formatted(
        "the output {} has poor fidelity: {}; check that the samples are typical and preprocessed "
        "as in training",
        quote(output.name), join(output.failures, "; ")));
  }
  return warnings;
}

}  // namespace

QuantizeResult quantize_model(const QuantizeRequest& request, const JobContext& context) {
  require_apart(request.optimize.output, {request.data});
  OptimizeRequest unchecked = request.optimize;
  // Fidelity is measured in its place.
  unchecked.check = false;
  Compilation compilation(unchecked, context);
  Model& model = compilation.model();
  Model original = clone(model);
  compilation.simplify();

  const Dataset data({request.data, request.optimize.image_flags, request.state}, model,
                     DataUse::Statistics, context.notes);
  const Calibration calibration = calibrate(clone(model), data, request.state, context);
  QuantizeResult result{.layers = quantize(model.graph, calibration.profile),
                        .calibration_samples = calibration.samples};
  if (result.layers.int8_layers > 0) record_quantization(model, "static minmax");
  compilation.fuse();

  Comparison comparison(std::move(original), clone(model), Standard::GoodInt8, {}, request.state,
                        context.threads);
  measure_fidelity(comparison, data, context, result);
  result.warnings = warnings_for(result);
  result.optimize = compilation.write();
  return result;
}

}  // namespace ingot

#include "pipeline/quantize/calibrate.h"

#include "base/file_kind.h"
#include "base/files.h"
#include "passes/quantize/plan.h"
#include "passes/quantize/prepare.h"
#include "pipeline/output_checks.h"
#include "pipeline/provenance.h"
#include "pipeline/quantize/padding.h"
#include "pipeline/quantize/profile_file.h"
#include "pipeline/quantize/refusals.h"
#include "pipeline/quantize/watch.h"

namespace ingot {

Calibration calibrate(Model& model, const SampleList& samples, const RangeRule& rule,
                      const JobContext& context) {
  const std::map<std::string, std::int64_t> axes = tensors_to_calibrate(model.graph);
  std::set<std::string> names;
  for (const auto& [name, axis] : axes) names.insert(name);
  Calibration calibration{.rule = rule, .image_recipe = samples.data->image_recipe()};
  const auto measure = [&](const std::string& name, const Tensor& tensor) {
    if (const auto seen = TensorStatistics::of(tensor, axes.at(name))) {
      merge_into(calibration.profile, name, *seen);
    }
  };
  calibration.samples = watch_tensors(model, names, samples, measure, "calibrating", context);
  return calibration;
}

CalibrateResult calibrate_model(const CalibrateRequest& request, const JobContext& context) {
  const RangeRule rule = rule_with({}, request.ranges);
  require(!request.data.source.empty(), "calibrate needs samples, with --data");
  protect_inputs({request.output}, {{request.model}, {request.data.source.path}});
  require(has_ending(request.output, ".json"), "the output {} must end in .json",
          quote(request.output.string()));
  require_writable(request.output);
  Model model = open_onnx_model(request.model, context);
  specialize_model(model, request.passes, request.data.images, context.notes);
  simplify(model.graph, {request.passes.disabled});
  prepare_layers(model.graph);

  const Dataset data(request.data, model, DataUse::Statistics, context.notes);
  SampleList samples = SampleList::all(data, request.data.state);
  require_stated_scale(data, request.data.images);
  require_varied(samples);
  samples.padding_mask = find_padding_mask(model, samples, context);
  const Calibration calibration = calibrate(model, samples, rule, context);

  CalibrateResult result{calibration.samples, calibration.profile.size()};
  for (const auto& [name, axis] : tensors_to_calibrate(model.graph)) {
    if (!calibration.profile.contains(name)) result.unreached.push_back(name);
  }
  write_file(request.output, profile_text(calibration, model_hash(request.model)));
  return result;
}

RangeRule rule_with(RangeRule rule, const RangeOptions& options) {
  if (options.percentile) rule = {RangeMethod::Percentile, *options.percentile};
  rule.method = options.method.value_or(rule.method);
  require(!options.percentile || rule.method == RangeMethod::Percentile,
          "--percentile goes with --method percentile");
  check_rule(rule);
  return rule;
}

void check_rule(const RangeRule& rule) {
  constexpr double kMedian = 50;
  require(rule.percentile > kMedian && rule.percentile <= 100,
          "the percentile must be above 50 and at most 100, as in 99.99");
}

}  // namespace ingot

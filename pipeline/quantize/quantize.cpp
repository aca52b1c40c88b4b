#include "pipeline/quantize/quantize.h"

#include <utility>

#include "passes/quantize/apply.h"
#include "passes/quantize/prepare.h"
#include "passes/quantize/sixteen_bits.h"
#include "pipeline/data/draws.h"
#include "pipeline/provenance.h"
#include "pipeline/quantize/advice.h"
#include "pipeline/quantize/exclusion.h"
#include "pipeline/quantize/planning.h"
#include "pipeline/quantize/profile_file.h"
#include "pipeline/quantize/search.h"
#include "pipeline/quantize/tune.h"

namespace ingot {
namespace {

bool reads_codes(const Node& node) {
  const std::string_view name = node.op().name();
  return (name == "DequantizeLinear" && node.input(0)->constant() != nullptr) ||
         name.starts_with("QLinear") || name.ends_with("Integer");
}

/// Options that would have no effect are refused.
QuantizeMode sixteen_bit_mode(const QuantizeRequest& request) {
  const std::string flag = "--precision " + name_of(request.precision);
  require(!writes_onnx(request), "ONNX has no layers for {}, so the output must end in .ingot",
          flag);
  const auto int8_options = std::to_array<std::pair<bool, std::string_view>>({
      {request.only_static, "--static"},
      {request.only_dynamic, "--dynamic"},
      {request.weights_only.has_value(), "--weights-only"},
      {!request.profiles.empty(), "--profile"},
      {request.ranges.method.has_value(), "--method"},
      {request.ranges.percentile.has_value(), "--percentile"},
      {request.weight_range != WeightRange::Shaped, "--weight-range"},
      {request.per_tensor || request.per_channel == false, "--per-tensor"},
      {request.symmetric || request.asymmetric == false, "--symmetric"},
      {request.tune, "--tune"},
  });
  for (const auto& [is_given, name] : int8_options) {
    require(!is_given, "{} is for int8, so it does not go with {}", name, flag);
  }
  return request.precision == Precision::Int16 ? QuantizeMode::Int16 : QuantizeMode::Bf16;
}

QuantizeMode mode_of(const QuantizeRequest& request) {
  if (request.precision != Precision::Int8) return sixteen_bit_mode(request);
  const std::array chosen{request.only_static, request.only_dynamic,
                          request.weights_only.has_value()};
  require(std::ranges::count(chosen, true) < 2,
          "choose one of --static, --dynamic and --weights-only");
  if (request.weights_only == WeightWidth::Int8) return QuantizeMode::WeightsInt8;
  if (request.weights_only == WeightWidth::Int4) return QuantizeMode::WeightsInt4;
  if (request.only_static) return QuantizeMode::Static;
  return request.only_dynamic ? QuantizeMode::Dynamic : QuantizeMode::Mixed;
}

/// All but the excluded nodes, and what a profile says of the ranges.
QuantizeOptions options_of(const QuantizeRequest& request) {
  require(request.per_channel != true || !request.per_tensor,
          "choose one of --per-channel and --per-tensor");
  require(request.asymmetric != true || !request.symmetric,
          "choose one of --asymmetric and --symmetric");
  QuantizeOptions options{.mode = mode_of(request),
                          .ranges = rule_with({}, request.ranges),
                          .per_channel = request.per_channel.value_or(true) && !request.per_tensor,
                          .symmetric = request.symmetric || request.asymmetric == false,
                          .weight_range = request.weight_range,
                          .allows_own_arithmetics = !writes_onnx(request),
                          .skipped = request.skipped};
  require(options.per_channel || options.mode != QuantizeMode::WeightsInt4,
          "int4 weights have a scale for each block, so --per-tensor does not go with them");
  if (request.fast) options.skipped.insert({Recovery::ErrorFeedback, Recovery::FloatFallback});
  // Other runtimes do not check whether weights can saturate.
  if (writes_onnx(request) && options.weight_range == WeightRange::Shaped) {
    options.weight_range = WeightRange::Safe;
  }
  return options;
}

Budget budget_of(const QuantizeRequest& request) {
  Budget budget{request.min_sqnr, request.min_agreement, request.max_drop};
  if (!request.metric) return budget;
  require(request.max_drop.by_output.empty(), "with a metric, max_drop is one number");
  budget.metric = {request.metric, std::exchange(budget.max_drop, {}).all};
  return budget;
}

void check_request(const QuantizeRequest& request, const QuantizeOptions& options,
                   const Budget& budget) {
  // Compilation protects the model and the data.
  protect_inputs({request.output}, {.other_files = inputs_of(request).other_files});
  const bool has_data = !request.data.source.empty();
  require(has_data || !request.profiles.empty() || !options.needs_ranges(),
          "quantize needs samples, with --data, or a --profile; --precision int16, --dynamic and "
          "--weights-only need neither");
  require(has_data || budget.empty(), "a budget is checked on samples, so it needs --data");
  require(has_data || request.labels.empty(), "--labels needs --data");
  require(budget.max_drop.empty() || !request.labels.empty(), "--max-drop needs --labels");
}

ProfiledModel describe_for_profiles(const std::filesystem::path& path, const Graph& original,
                                    Graph& prepared) {
  ProfiledModel described{model_hash(path)};
  for (const auto& [name, axis] : tensors_to_calibrate(prepared))
    described.quantized_tensors.insert(name);
  for (const GraphInput& input : original.inputs()) described.all_tensors.insert(input.name);
  for_each_node(original, [&](const Node& node) {
    for (const Value* output : node.outputs()) described.all_tensors.insert(output->origin.tensor);
  });
  return described;
}

/// The model went through `prepare_layers`.
std::optional<Calibration> read_calibration(const QuantizeRequest& request, const Model& original,
                                            Model& model, const Notes& notes) {
  if (request.profiles.empty()) return std::nullopt;
  Calibration calibration = read_profiles(
      request.profiles, describe_for_profiles(request.model, original.graph, model.graph), notes);
  if (request.data.source.empty())
    notes("without --data, error feedback and the float fallback are skipped");
  return calibration;
}

Choice choose(QuantizationPlan plan, const QuantizeRequest& request, const QuantizeOptions& options,
              const Budget& budget, const Search& search) {
  Aim aim{.budget = budget, .is_stream = !request.data.state.empty()};
  if (!request.data.source.empty() && options.uses(Recovery::FloatFallback))
    aim.standard = standard_of_mode(name_of(options.mode));
  Choice choice = reach_aim(std::move(plan), aim, search);
  if (!choice.meets_budget || !request.tune) return choice;
  const Exam& exam = search.exams.fitted;
  require(exam.size() > 0, "--tune needs inputs that the model runs on; give --data");
  Choice tuned = reach_aim(tune_plan(choice.plan, search.candidates, exam.read(0)), aim, search);
  // More float all but always keeps a budget, and all float does.
  if (!tuned.meets_budget) {
    tuned.plan = all_float(std::move(tuned.plan), kBudgetReason);
    tuned.trial = try_plan(tuned.plan, search);
  }
  return {std::move(tuned.plan), std::move(tuned.trial), std::move(choice.harms)};
}

Timing timing_of(const QuantizationPlan& plan, const Search& search) {
  search.candidates.context().progress("timing", 0, 1);
  Runner model = search.candidates.build(plan);
  Runner floats = search.candidates.build(all_float(plan, {}));
  const Sample sample = search.exams.fitted.read(0);
  Timing timing = time_beside(model, floats, sample, Patience::Brief);
  timing.int8_share = time_share_in_int8(model, sample);
  return timing;
}

QuantizeResult result_of(const Choice& choice, const QuantizeRequest& request,
                         const QuantizeOptions& options, const Budget& budget,
                         const Search& search) {
  QuantizeResult result{.options = options,
                        .budget = budget,
                        .plan = choice.plan,
                        .harms = choice.harms,
                        .meets_budget = choice.meets_budget};
  for (LayerPlan& layer : result.plan.layers) layer.weights.clear();
  if (search.exams.fitted.size() > 0) {
    result.scores = choice.trial.telling();
    if (choice.meets_budget) result.timing = timing_of(choice.plan, search);
    result.compared_on =
        search.exams.held_out.size() > 0 ? ComparedOn::HeldOut : ComparedOn::Calibration;
    if (request.data.source.empty()) result.compared_on = ComparedOn::Generated;
  }
  if (search.metric) result.metric = search.metric->scores(choice.plan);
  if (choice.meets_budget) {
    result.warnings = warnings_for(request, result);
  } else {
    result.failures = explain_missed_budget(result);
  }
  return result;
}

Quantized written(Compilation& compilation, const QuantizationPlan& plan, QuantizeResult result) {
  apply_plan(compilation.model().graph, plan);
  if (plan.quantized_layers() > 0) record_quantization(compilation.model(), result.options, plan);
  compilation.fuse(sixteen_bits_of(plan));
  if (!result.meets_budget) return {std::move(result), std::move(compilation.model())};
  Compiled compiled = compilation.write_quantized();
  if (compiled.file) {
    result.optimize = compiled.result;
  } else {
    result.failures = compiled.result.check.findings;
  }
  return {std::move(result), std::move(compiled.model), {}, std::move(compiled.file)};
}

}  // namespace

JobInputs inputs_of(const QuantizeRequest& request) {
  JobInputs inputs = inputs_of(static_cast<const CompileRequest&>(request));
  inputs.other_files = request.profiles;
  inputs.other_files.push_back(request.labels.path);
  return inputs;
}

Quantized quantize_model(const QuantizeRequest& request, const JobContext& context) {
  QuantizeOptions options = options_of(request);
  const Budget budget = budget_of(request);
  check_request(request, options, budget);

  Compilation compilation(request, {request.passes.disabled, context.pass_wrapper}, context);
  Model& model = compilation.model();
  options.excluded = select_nodes(model.graph, request.exclude);
  budget.check(model.graph);
  compilation.specialize(recipe_of_profiles(request.profiles));
  if (any_node(model.graph, reads_codes)) {
    context.notes(
        "the model is quantized already, so only its float layers can change; "
        "`ingot optimize` converts it as it is");
  }
  Model original = clone(model);
  Judge judge(original.graph, {.standard = standard_of_mode(name_of(options.mode)),
                               .kinds = request.kinds.given,
                               .fed_back = fed_back(request.data.state),
                               .needs_agreement = !budget.min_agreement.empty()});
  note_equal_draws(original.graph, context.notes);
  context.progress("simplifying", 0, 1);
  compilation.simplify();
  prepare_layers(model.graph);

  std::optional<Calibration> calibration =
      read_calibration(request, original, model, context.notes);
  if (calibration) options.ranges = rule_with(calibration->rule, request.ranges);
  const Samples samples = open_samples(request, options, budget.limits_outputs(), model, context);
  const Candidates candidates(model, compilation.passes(), request.data.state, context);
  std::optional<MetricExam> metric;
  if (budget.metric.score) metric.emplace(budget.metric, original, candidates);
  if (!calibration && samples.data && !options.has_sixteen_bits())
    calibration = calibrate(model, samples.fitted, options.ranges, context);
  const Exams exams = [&] {
    // The original is not needed after this, and its memory is.
    Runner runner(with_equal_draws(std::move(original)), {context.threads}, request.data.state);
    const double row_work =
        samples.data ? work_per_row(model, calibration.value_or(Calibration())) : 1;
    const Thoroughness thoroughness =
        options.uses(Recovery::FloatFallback) ? Thoroughness::Usual : Thoroughness::Quick;
    return set_exams(runner, std::move(judge), samples, row_work,
                     budget.empty() ? thoroughness : Thoroughness::ForBudget, context);
  }();

  const Search search{candidates, exams, metric};
  const Choice choice = choose(
      make_plan(model, calibration ? &*calibration : nullptr, samples.fitted, options, context),
      request, options, budget, search);
  if (choice.trial.error) std::rethrow_exception(choice.trial.error);
  QuantizeResult result = result_of(choice, request, options, budget, search);
  context.progress("writing", 0, 1);
  Quantized quantized = written(compilation, choice.plan, std::move(result));
  context.progress("writing", 1, 1);
  quantized.result.calibration_samples = calibration ? calibration->samples : 0;
  quantized.calibration = std::move(calibration);
  return quantized;
}

}  // namespace ingot

#include "pipeline/quantize/quantize.h"

#include "importer/samples/labels.h"
#include "passes/quantize/apply.h"
#include "passes/quantize/prepare.h"
#include "pipeline/output_checks.h"
#include "pipeline/provenance.h"
#include "pipeline/quantize/advice.h"
#include "pipeline/quantize/exclusion.h"
#include "pipeline/quantize/fallback.h"
#include "pipeline/quantize/planning.h"
#include "pipeline/quantize/profile_file.h"
#include "pipeline/quantize/tune.h"
#include "pipeline/reports/html/report.h"

namespace ingot {
namespace {

// Work is counted in multiply-adds, so that the machine's speed decides nothing. Two cores do about
// 1e11 in a second.

/// For the report. `verify` takes any number of samples.
constexpr double kReportWork = 1.5e11;
constexpr double kQuickReportWork = 3e10;
/// For each try of a budget, and for ranking all layers with and without one.
constexpr double kBudgetWork = 1e12;
constexpr double kBudgetRankingWork = 4e12;
constexpr double kRankingWork = 1e12;
constexpr double kLeastComparedRows = 8;
constexpr double kLeastBudgetRows = 100;
constexpr double kLeastRankedRows = 4;
constexpr double kMostSamples = 1024;

void check_request(const QuantizeRequest& request) {
  JobInputs inputs{.data = {request.data}, .other_files = request.profiles};
  inputs.other_files.push_back(request.labels);
  protect_inputs({request.optimize.output}, inputs);
  check_report_path(request);
  const bool has_data = !request.data.empty();
  require(has_data || !request.profiles.empty() || !request.options.needs_ranges(),
          "quantize needs samples, with --data, or a --profile; --dynamic and --weights-only need "
          "neither");
  require(has_data || request.budget.empty(), "a budget is checked on samples, so it needs --data");
  require(has_data || request.labels.empty(), "--labels needs --data");
  require(request.budget.max_drop.empty() || !request.labels.empty(), "--max-drop needs --labels");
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

std::vector<std::vector<std::int64_t>> labels_by_sample(const std::filesystem::path& path,
                                                        const Dataset& data) {
  const std::vector<std::int64_t> labels = read_labels(path, data.source().row_files());
  std::vector<std::vector<std::int64_t>> by_sample(data.size());
  std::size_t row = 0;
  for (std::size_t index = 0; index < data.size(); ++index) {
    for (std::int64_t rows = data.read(index).rows; rows > 0; --rows)
      by_sample[index].push_back(labels.at(row++));
  }
  return by_sample;
}

OptimizeRequest unchecked(OptimizeRequest request) {
  // Fidelity is measured in place of the comparison with the original.
  request.check = false;
  return request;
}

class Quantizer {
 public:
  Quantizer(const QuantizeRequest& request, const JobContext& context)
      : request_(request),
        context_(context),
        compilation_(unchecked(request.optimize), context),
        model_(compilation_.model()),
        candidates_(model_, request.optimize.passes, request.state, context),
        options_(request.options) {}

  QuantizeResult run(const Announcement<QuantizeResult>& announce) {
    prepare_model();
    if (!request_.profiles.empty()) read_calibration();
    if (!request_.data.empty()) open_data();
    choose_rule();
    if (request_.budget.metric.score)
      metric_.emplace(request_.budget.metric, original_, candidates_);
    if (!calibration_ && data_)
      calibration_ = calibrate(model_, samples_, options_.ranges, context_);
    set_exams();
    plan_ =
        make_plan(model_, calibration_ ? &*calibration_ : nullptr, samples_, options_, context_);
    if (data_ && options_.uses(Recovery::FloatFallback)) fall_back();
    const bool is_met = request_.budget.empty() || fit_budget();
    if (is_met && request_.tune) tune();
    QuantizeResult result = finish(is_met);
    std::string page;
    if (!request_.optimize.report.empty()) {
      page = report_page(request_, result, std::move(model_),
                         calibration_ ? &calibration_->profile : nullptr, context_);
    }
    compilation_.publish(page, [&] {
      if (announce) announce(result);
    });
    return result;
  }

 private:
  void prepare_model() {
    options_.excluded = select_nodes(model_.graph, request_.exclude);
    request_.budget.check(model_.graph);
    // Other runtimes do not check whether weights can saturate.
    if (writes_onnx(request_.optimize) && options_.weight_range == WeightRange::Shaped) {
      options_.weight_range = WeightRange::Safe;
    }
    compilation_.specialize();
    original_ = clone(model_);
    compilation_.simplify();
    prepare_layers(model_.graph);
  }

  void read_calibration() {
    calibration_ =
        read_profiles(request_.profiles,
                      describe_for_profiles(request_.optimize.model, original_.graph, model_.graph),
                      context_.notes);
    record_image_recipe(model_,
                        with_flags(calibration_->image_recipe, request_.optimize.image_flags));
    if (request_.data.empty()) {
      context_.notes("without --data, error feedback and the float fallback are skipped");
    }
  }

  DataOptions data_options() const {
    return {request_.data, request_.optimize.image_flags, request_.state};
  }

  void open_data() {
    constexpr std::size_t kEnoughToSplit = 32;
    const DataOptions options = data_options();
    data_.emplace(options, model_, DataUse::Statistics, context_.notes);
    if (request_.budget.limits_outputs() && data_->size() < kEnoughToSplit) {
      data_.emplace(options, model_, DataUse::SingleRows, [](const std::string& /*said*/) {});
    }
    if (!request_.labels.empty()) labels_ = labels_by_sample(request_.labels, *data_);
    samples_ = SampleList::all(*data_, request_.state);
    if (!request_.budget.limits_outputs()) return;
    held_out_ = samples_.hold_out();
  }

  void choose_rule() {
    RangeRule& rule = options_.ranges = calibration_ ? calibration_->rule : RangeRule();
    rule.method = request_.method.value_or(rule.method);
    rule.percentile = request_.percentile.value_or(rule.percentile);
    check_rule(rule);
  }

  /// The samples that this much work allows, and enough for `least_rows`.
  std::size_t samples_for(double work, double least_rows) const {
    const double rows = std::max(work / row_work_, least_rows);
    return static_cast<std::size_t>(std::clamp(rows / rows_in_sample_, 1.0, kMostSamples));
  }

  /// Lets go of the original, which is not needed after this.
  void set_exams() {
    Runner original(std::move(original_), {context_.threads}, request_.state);
    if (!data_) {
      exam_ = set_generated_exam(original, context_.notes);
      return;
    }
    row_work_ = work_per_row(model_, *calibration_);
    rows_in_sample_ = std::max(static_cast<double>(samples_.read(0).rows), 1.0);
    const double work = options_.uses(Recovery::FloatFallback) ? kReportWork : kQuickReportWork;
    const std::size_t count = request_.budget.empty() ? samples_for(work, kLeastComparedRows)
                                                      : samples_for(kBudgetWork, kLeastBudgetRows);
    exam_ = set_exam(original, samples_.some(count), labels_, context_);
    if (held_out_.size() > 0)
      held_out_exam_ = set_exam(original, held_out_.some(count), labels_, context_);
  }

  Scores score(const QuantizationPlan& plan) const {
    Runner runner = candidates_.build(plan);
    Scores scores = take_exam(runner, exam_);
    return held_out_exam_.size() > 0 ? take_exam(runner, held_out_exam_) : scores;
  }

  /// Of the layers that are quantized now.
  std::vector<LayerHarm> harms() {
    if (harms_.empty()) {
      const double work = request_.budget.empty() ? kRankingWork : kBudgetRankingWork;
      const auto layers = static_cast<double>(plan_.quantized_layers());
      harms_ =
          measure_harm(candidates_, plan_, exam_, samples_for(work / layers, kLeastRankedRows));
    }
    std::vector<LayerHarm> current = harms_;
    std::erase_if(current,
                  [&](const LayerHarm& harm) { return !plan_.layers[harm.layer].is_quantized(); });
    return current;
  }

  void fall_back() {
    // 1 dB less noise in some output.
    constexpr double kFelt = 0.8;
    // The layers' noises add up only roughly, so the choice is measured and made again.
    constexpr int kRounds = 5;
    const auto scores_of = [&](const QuantizationPlan& plan) {
      Runner runner = candidates_.build(plan);
      return take_exam(runner, exam_);
    };
    if (plan_.quantized_layers() < 2) return;
    Scores scores = scores_of(plan_);
    const double ranking_work =
        kLeastRankedRows * row_work_ * static_cast<double>(plan_.quantized_layers());
    const bool may_rank = ranking_work <= kRankingWork || is_poor(scores);
    const FallbackPolicy policy = fallback_policy(plan_, !request_.state.empty());
    for (int round = 0; round < kRounds && may_rank && wants_fallback(scores, policy); ++round) {
      const std::vector<std::size_t> layers = layers_to_fall_back(plan_, scores, harms(), policy);
      if (layers.empty()) break;
      QuantizationPlan tried = with_float(plan_, layers, "it causes much of the error");
      Scores after = scores_of(tried);
      const auto is_unfelt = [](const OutputScore& old, const OutputScore& now) {
        return now.noise() > kFelt * old.noise();
      };
      if (std::ranges::equal(scores.outputs, after.outputs, is_unfelt)) break;
      plan_ = std::move(tried);
      scores = std::move(after);
    }
    if (request_.budget.empty()) scores_ = std::move(scores);
  }

  bool fit_budget() {
    const std::optional<QuantizationPlan> met =
        meet_budget(request_.budget, plan_, candidates_, {exam_, held_out_exam_, metric_},
                    [&] { return harms(); });
    if (met) plan_ = *met;
    return met.has_value();
  }

  void tune() {
    require(exam_.size() > 0, "--tune needs inputs that the model runs on; give --data");
    plan_ = tune_plan(plan_, candidates_, exam_.read(0));
    scores_.reset();
    // More float all but always keeps a budget, and all float does.
    if (!request_.budget.empty() && !fit_budget()) plan_ = all_float(plan_, kBudgetReason);
  }

  QuantizeResult finish(bool is_met) {
    QuantizeResult result{.options = options_,
                          .plan = plan_,
                          .calibration_samples = calibration_ ? calibration_->samples : 0};
    for (LayerPlan& layer : result.plan.layers) layer.weights.clear();
    if (exam_.size() > 0) {
      result.scores = scores_ ? *scores_ : score(plan_);
      result.compared_on =
          !data_ ? ComparedOn::Generated
                 : (held_out_exam_.size() > 0 ? ComparedOn::HeldOut : ComparedOn::Calibration);
    }
    if (metric_) result.metric = metric_->scores(plan_);
    result.harms = harms_;
    result.meets_budget = is_met;
    if (is_met) {
      result.warnings = warnings_for(request_, result);
    } else {
      result.failures = explain_missed_budget(request_.budget, result);
    }
    apply_plan(model_.graph, plan_);
    if (plan_.quantized_layers() > 0) record_quantization(model_, options_, plan_);
    compilation_.fuse();
    if (is_met) result.optimize = compilation_.write_quantized(data_options());
    if (is_met && !result.optimize->is_written()) {
      result.failures = result.optimize->check.findings;
      result.optimize.reset();
    }
    return result;
  }

  const QuantizeRequest& request_;
  const JobContext& context_;
  Compilation compilation_;
  Model& model_;
  Candidates candidates_;
  QuantizeOptions options_;
  /// Specialized, but with no pass applied.
  Model original_;

  std::optional<Dataset> data_;
  std::vector<std::vector<std::int64_t>> labels_;
  SampleList samples_;
  SampleList held_out_;
  std::optional<Calibration> calibration_;
  double row_work_ = 1;
  double rows_in_sample_ = 1;
  Exam exam_;
  Exam held_out_exam_;
  std::optional<MetricExam> metric_;

  QuantizationPlan plan_;
  /// The plan's, if they are known already.
  std::optional<Scores> scores_;
  std::vector<LayerHarm> harms_;
};

}  // namespace

QuantizeResult quantize_model(const QuantizeRequest& request, const JobContext& context,
                              const Announcement<QuantizeResult>& announce) {
  check_request(request);
  return Quantizer(request, context).run(announce);
}

}  // namespace ingot

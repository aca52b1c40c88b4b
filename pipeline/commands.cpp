#include "pipeline/commands.h"

#include <utility>

#include "base/file_kind.h"
#include "pipeline/reports/html/report.h"

namespace ingot {
namespace {

/// Raises an error now, and not after the work.
void check_report_path(const Path& report, const JobInputs& inputs) {
  if (report.empty()) return;
  protect_inputs({report}, inputs);
  require(has_ending(report, ".html") || has_ending(report, ".htm"),
          "the report {} must end in .html", quote(report.string()));
  require_writable(report);
}

void check_report_path(const CompileRequest& request, JobInputs inputs) {
  inputs.other_files.push_back(request.output);
  check_report_path(request.report, inputs);
}

/// Nothing that can fail follows `announce`. `model` may be null.
void publish(const Path& report, const std::function<std::string()>& page,
             const StagedOutput* model, const std::function<void()>& announce) {
  std::optional<StagedOutput> staged_report;
  if (!report.empty()) write_file(staged_report.emplace(report).path(), page());
  if (model != nullptr) model->require_room();
  announce();
  if (staged_report) staged_report->commit();
  if (model != nullptr) model->commit();
}

}  // namespace

OptimizeOutcome optimize_command(const OptimizeRequest& request, const JobContext& context,
                                 const Announcement<OptimizeOutcome>& announce) {
  check_report_path(request, inputs_of(request));
  Compiled made = optimize_model(request, context);
  OptimizeOutcome outcome{made.result, blame_failed_check(request, made, context)};
  const auto page = [&] { return report_page(request, outcome, std::move(made.model), context); };
  publish(request.report, page, made.file.get(), [&] { announce(outcome); });
  return outcome;
}

QuantizeResult quantize_command(const QuantizeRequest& request, const JobContext& context,
                                const Announcement<QuantizeResult>& announce) {
  check_report_path(request, inputs_of(request));
  Quantized made = quantize_model(request, context);
  const Profile* profile = made.calibration ? &made.calibration->profile : nullptr;
  const auto page = [&] {
    return report_page(request, made.result, std::move(made.model), profile, context);
  };
  publish(request.report, page, made.file.get(), [&] { announce(made.result); });
  return made.result;
}

VerifyRequest checked_request(VerifyRequest request) {
  require(request.expect.empty() != request.model.empty(),
          "verify takes the original and the model, or one model and --expect DIR");
  if (!request.expect.empty()) {
    require(request.data.source.empty(),
            "--expect DIR holds the inputs too, so it does not go with --data");
    request.model = std::exchange(request.original, {});
    request.data.source = std::exchange(request.expect, {});
  }
  check_report_path(
      request.report,
      {{request.original, request.model}, {request.data.source.path}, {request.labels.path}});
  check_diagnosis_request(request);
  return request;
}

VerifyOutcome verify_command(const VerifyRequest& given, const JobContext& context,
                             std::vector<IsaRun> other_isa_runs) {
  const VerifyRequest request = checked_request(given);
  VerifyOutcome outcome{verify_model(request, context)};
  if (request.all_isas) other_isa_runs.push_back(outcome.as_isa_run());
  outcome.isa_runs = std::move(other_isa_runs);
  outcome.diagnosis = diagnose(request, outcome, context);
  if (!request.report.empty()) write_file(request.report, report_page(request, outcome, context));
  return outcome;
}

}  // namespace ingot

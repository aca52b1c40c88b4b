// ingot: hands each command to its job in pipeline/, and prints the result.

#include <iostream>

#include "apps/command_line.h"
#include "apps/ingot/all_isas.h"
#include "apps/ingot/progress.h"
#include "apps/ingot/summaries.h"
#include "apps/table.h"
#include "pipeline/commands.h"
#include "runtime/plugin.h"

namespace ingot::cli {
namespace {

/// Where a job says what it has to say.
class Terminal {
 public:
  explicit Terminal(const CommonOptions& common)
      : common_(common), registry_(registry_with(common.plugins)) {}

  JobContext context() const {
    return {&registry_, common_.threads,
            [](const std::string& note) { print_remark("note", note); }, terminal_progress()};
  }

  template <class Result>
  std::string text(const Result& result, const std::string& more = {}) const {
    return common_.json ? json_text(result) + "\n" : fitted(paragraphs({summary(result), more}));
  }

 private:
  const CommonOptions& common_;
  Registry registry_;
};

/// A job that has nothing to fail but by an error.
template <auto Job, class Request>
ExitStatus print_job(const Request& request, const CommonOptions& common) {
  const Terminal terminal(common);
  std::cout << terminal.text(Job(request, terminal.context()));
  return ExitStatus::Done;
}

ExitStatus optimize(const OptimizeRequest& request, const CommonOptions& common) {
  const Terminal terminal(common);
  const auto announce = [&](const OptimizeOutcome& result) {
    print_now(terminal.text(result, request.explain ? explanation(result.passes) : ""));
  };
  return status_of(optimize_command(request, terminal.context(), announce).is_written());
}

ExitStatus quantize(const QuantizeRequest& request, const CommonOptions& common) {
  const Terminal terminal(common);
  const auto announce = [&](const QuantizeResult& result) {
    print_now(terminal.text(
        result, request.explain && result.optimize ? explanation(result.optimize->passes) : ""));
    for (const std::string& warning : result.warnings) print_remark("warning", warning);
  };
  return status_of(quantize_command(request, terminal.context(), announce).failures.empty());
}

ExitStatus verify(const VerifyRequest& request, const CommonOptions& common) {
  std::vector<IsaRun> others;
  if (request.all_isas)
    others = verify_under_other_isas(checked_request(request), common, terminal_progress());
  const Terminal terminal(common);
  const VerifyOutcome result = verify_command(request, terminal.context(), others);
  std::cout << terminal.text(result);
  return status_of(result.passed());
}

ExitStatus ops(const OpsRequest& request, const CommonOptions& common) {
  const Terminal terminal(common);
  if (request.model.empty()) {
    // A Markdown page, whose rows must stay whole.
    const SupportReport report = support_report(*terminal.context().registry);
    std::cout << (common.json ? json_text(report) + "\n" : to_markdown(report));
    return ExitStatus::Done;
  }
  const Coverage coverage = cover_model(request.model, terminal.context());
  std::cout << terminal.text(coverage);
  return status_of(coverage.obstacles.empty());
}

CommandHelp help(const std::string& name, std::string purpose, std::string_view example) {
  return {name, std::move(purpose), {formatted("ingot {} {}", name, example)}};
}

std::vector<Command> commands() {
  return {
      command(help("optimize", "Simplify and fuse an ONNX model, and check the result",
                   "model.onnx --dim batch=1 -o model.ingot"),
              optimize),
      command(help("quantize", "Optimize, calibrate and quantize to int8",
                   "model.onnx --data photos --preprocess imagenet -o int8.ingot"),
              quantize),
      command(help("calibrate", "Measure the ranges for `quantize --profile`",
                   "model.onnx --data photos --preprocess imagenet -o profile.json"),
              print_job<calibrate_model, CalibrateRequest>),
      command(help("verify", "Compare a model with its original or stored outputs",
                   "model.onnx int8.ingot --data photos --labels labels.tsv"),
              verify),
      command(help("run", "Run a model and write its outputs",
                   "model.ingot --data inputs.npz -o outputs.npz"),
              print_job<run_model, RunRequest>),
      command(help("bench", "Measure latency, load time and memory",
                   "model.ingot --threads 1 --runs 100 --per-node"),
              print_job<bench_model, BenchRequest>),
      command(help("inspect", "List inputs, outputs, nodes and their kernels",
                   "model.ingot --shape image=1x3x224x224"),
              print_job<inspect_model, InspectRequest>),
      command(help("ops", "Print the supported operators, or check a model's", "model.onnx"), ops)};
}

}  // namespace
}  // namespace ingot::cli

int main(int argc, char** argv) {
  const ingot::cli::CommandHelp help{
      "ingot",
      "Makes ONNX models small and fast on CPUs, and checks the result.",
      {"ingot quantize model.onnx --data samples.npz -o int8.ingot",
       "ingot verify model.onnx int8.ingot --data other-samples.npz"}};
  return ingot::cli::run_program({help}, ingot::cli::commands(), {argv, argv + argc});
}

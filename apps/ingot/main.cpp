// ingot: parses a command, hands it to its job in pipeline/, and prints the result.

#include <CLI/CLI.hpp>
#include <iostream>

#include "apps/ingot/all_isas.h"
#include "apps/ingot/commands.h"
#include "apps/ingot/progress.h"
#include "apps/ingot/summaries.h"
#include "apps/table.h"

namespace ingot::cli {
namespace {

ExitStatus status_of(bool passed) { return passed ? ExitStatus::Done : ExitStatus::CheckFailed; }

ExitStatus run_command(const std::string& command, const Flags& flags) {
  const LimitScope limits(flags.common.limits, flags.common.json);
  std::optional<std::vector<IsaRun>> isa_runs;
  if (flags.all_isas) isa_runs = verify_under_other_isas(flags, terminal_progress());
  const Registry registry = flags.common.registry();
  const JobContext context{&registry, flags.common.threads,
                           [](const std::string& note) { print_remark("note", note); },
                           terminal_progress()};
  const auto text_of = [&](const auto& result) {
    return flags.common.json ? json_text(result) + "\n" : fitted(summary(result));
  };
  const auto print = [&](const auto& result, bool passed = true) {
    std::cout << text_of(result);
    return status_of(passed);
  };

  if (command == "optimize") {
    const auto announce = [&](const OptimizeResult& result) {
      const bool explains = flags.explain && !flags.common.json;
      print_now((explains ? fitted(explanation(result.passes)) : "") + text_of(result));
    };
    return status_of(optimize_model(optimize_request(flags), context, announce).is_written());
  }
  if (command == "run") return print(run_model(run_request(flags), context));
  if (command == "bench") return print(bench_model(bench_request(flags), context));
  if (command == "inspect") return print(inspect_model(inspect_request(flags), context));
  if (command == "quantize") {
    const auto announce = [&](const QuantizeResult& result) {
      print_now(text_of(result));
      for (const std::string& warning : result.warnings) print_remark("warning", warning);
    };
    return status_of(quantize_model(quantize_request(flags), context, announce).failures.empty());
  }
  if (command == "verify") {
    VerifyRequest request = verify_request(flags);
    request.other_isa_runs = isa_runs;
    const VerifyResult result = verify_model(request, context);
    return print(result, result.passed());
  }
  if (command == "calibrate") return print(calibrate_model(calibrate_request(flags), context));
  if (flags.model.empty()) {
    // A Markdown page, whose rows must stay whole.
    const SupportReport report = support_report(registry);
    std::cout << (flags.common.json ? json_text(report) + "\n" : to_markdown(report));
    return ExitStatus::Done;
  }
  const Coverage coverage = cover_model(flags.model, context);
  return print(coverage, coverage.obstacles.empty());
}

}  // namespace
}  // namespace ingot::cli

int main(int argc, char** argv) {
  ingot::cli::Flags flags;
  CLI::App program("Makes ONNX models small and fast on CPUs, and checks the result.", "ingot");
  add_commands(program, flags);
  return ingot::cli::run_program(program, {argv, argv + argc}, [&] {
    ingot::require(!program.get_subcommands().empty(), "a command is needed; see --help");
    return ingot::cli::run_command(program.get_subcommands().front()->get_name(), flags);
  });
}

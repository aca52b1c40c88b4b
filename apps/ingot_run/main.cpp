// ingot-run: the deployed runtime alone, with nothing of ONNX or protobuf.

#include <CLI/CLI.hpp>
#include <iostream>

#include "apps/ingot_run/jobs.h"
#include "apps/table.h"
#include "apps/verdicts.h"

namespace ingot::cli {
namespace {

void add_flags(CLI::App& program, RunFlags& flags) {
  align_help(program);
  add_text(program, "model", "", flags.model, "The .ingot file")->required();
  add_repeated(program, "--input", "NAME=FILE.npy", flags.inputs, "Feed one input");
  CLI::Option* output = add_text(program, "-o,--output", "DIR", flags.output_folder,
                                 "The folder that gets output_K.npy");
  CLI::Option* expect = add_text(program, "--expect", "DIR", flags.expected_folder,
                                 "Compare with the output_K.npy in this folder");
  program.add_flag("--self-test", flags.self_test, "Run the test that the file stores")
      ->excludes(program.get_option("--input"), output, expect);
  flags.common.add_to(program);
  for (CLI::Option* bound : add_thresholds(program, flags.thresholds)) bound->needs(expect);
  add_examples(program, {"ingot-run model.ingot --input image=cat.npy -o results",
                         "ingot-run --self-test model.ingot"});
}

ExitStatus run(const RunFlags& flags) {
  const LimitScope limits(flags.common.limits, flags.common.json);
  const auto print = [&](const auto& outcome) {
    std::cout << (flags.common.json ? json_text(outcome) + "\n" : fitted(summary(outcome)));
    return outcome.passed() ? ExitStatus::Done : ExitStatus::CheckFailed;
  };
  return flags.self_test ? print(run_stored_self_test(flags)) : print(run_on_arrays(flags));
}

}  // namespace
}  // namespace ingot::cli

int main(int argc, char** argv) {
  ingot::cli::RunFlags flags;
  CLI::App program("Runs an .ingot model on NumPy arrays, or checks it on this machine.",
                   "ingot-run");
  ingot::cli::add_flags(program, flags);
  return ingot::cli::run_program(program, {argv, argv + argc},
                                 [&] { return ingot::cli::run(flags); });
}

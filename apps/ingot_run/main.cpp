// ingot-run: the deployed runtime alone, with nothing of ONNX or protobuf.

#include <iostream>

#include "apps/command_line.h"
#include "apps/ingot_run/jobs.h"
#include "apps/table.h"

namespace ingot::cli {
namespace {

ExitStatus run(const RuntimeRequest& request, const CommonOptions& common) {
  const std::vector<std::string> bounds = request.thresholds.flags();
  require(bounds.empty() || !request.expected_folder.empty(), "{} needs --expect",
          join(bounds, " "));
  const auto print = [&](const auto& outcome) {
    std::cout << (common.json ? json_text(outcome) + "\n" : fitted(summary(outcome)));
    return status_of(outcome.passed());
  };
  return request.self_test ? print(run_stored_self_test(request, common))
                           : print(run_on_arrays(request, common));
}

}  // namespace
}  // namespace ingot::cli

int main(int argc, char** argv) {
  const ingot::cli::CommandHelp help{
      "ingot-run",
      "Runs an .ingot model on NumPy arrays, or checks it on this machine.",
      {"ingot-run model.ingot --input image=cat.npy -o results",
       "ingot-run --self-test model.ingot"}};
  return ingot::cli::run_program(command(help, ingot::cli::run), {}, {argv, argv + argc});
}

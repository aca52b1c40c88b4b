#include "pipeline/diagnose/blame/reproducer.h"

#include "base/shell_word.h"
#include "base/staged_output.h"
#include "exporter/data_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "ir/precision.h"
#include "pipeline/optimize.h"
#include "pipeline/verify/verify.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

constexpr const char* kModelFile = "model.onnx";

template <class Port>
std::vector<Datum> in_order_of(const std::vector<Port>& ports, const Feed& data) {
  std::vector<Datum> ordered;
  for (const Port& port : ports) ordered.push_back(data.at(port.name));
  return ordered;
}

std::vector<std::string> commands_for(const Route& route, const ReproducerCheck& check,
                                      int threads) {
  std::vector<std::string> commands;
  std::string candidate = kModelFile;
  if (route.end != Route::End::Original) {
    candidate = route.file_name();
    std::vector<std::string> disabled(route.passes.disabled.begin(), route.passes.disabled.end());
    if (route.end == Route::End::Onnx) std::erase(disabled, kWidenHalfPass);
    commands.push_back(
        formatted("ingot optimize {} -o {} --no-check{}", kModelFile, candidate,
                  disabled.empty() ? "" : " --disable " + shell_word(join(disabled, ","))));
  }
  std::string verify = formatted("ingot verify {} {} --data .", kModelFile, candidate);
  for (const std::string& flag : check.thresholds.flags()) verify += " " + flag;
  if (check.strict) verify += " --strict";
  if (threads > 0) verify += formatted(" --threads {}", threads);
  commands.push_back(verify);
  return commands;
}

/// Does what the commands do.
bool passes(const fs::path& folder, const Route& route, const ReproducerCheck& check,
            const JobContext& context) {
  const JobContext quiet{.registry = context.registry,
                         .threads = context.threads,
                         .kernel_table = context.kernel_table,
                         .pass_wrapper = route.passes.wrapper};
  const StagedOutput optimized(folder.parent_path() / route.file_name());
  VerifyRequest request{.original = folder / kModelFile,
                        .model = folder / kModelFile,
                        .data = {folder},
                        .strict = check.strict,
                        .thresholds = check.thresholds};
  if (route.end != Route::End::Original) {
    request.model = optimized.path();
    const CompileRequest files{.model = request.original,
                               .output = request.model,
                               .passes = {.disabled = route.passes.disabled}};
    optimize_model({files, /*no_check=*/true}, quiet).file->commit();
  }
  return verify_model(request, quiet).passed();
}

}  // namespace

fs::path reproducer_folder(const fs::path& asked, const fs::path& model) {
  std::error_code ignored;
  const auto is_taken = [&](const fs::path& path) {
    return fs::exists(fs::symlink_status(path, ignored));
  };
  if (asked.empty()) {
    const std::string name = model.stem().string() + "-reproducer";
    fs::path folder = name;
    for (int number = 2; is_taken(folder); ++number) folder = formatted("{}-{}", name, number);
    return folder;
  }
  fs::path folder = asked.has_filename() ? asked : asked.parent_path();
  const bool is_empty_folder =
      fs::is_directory(fs::symlink_status(folder, ignored)) && fs::is_empty(folder, ignored);
  require(!is_taken(folder) || is_empty_folder,
          "--reproducer needs a new or empty folder, but {} is not", quote(asked.string()));
  // Fails now, and not after all the work.
  const StagedOutput trial(folder);
  return folder;
}

Reproducer write_reproducer(const Excerpt& excerpt, const Route& route,
                            const ReproducerCheck& check, const fs::path& folder,
                            const JobContext& context) {
  const StagedOutput staged(folder);
  const Graph& graph = excerpt.model.graph;
  const fs::path data = staged.path() / "test_data_set_0";
  write_onnx_inputs(data, graph, in_order_of(graph.inputs(), excerpt.inputs));
  write_onnx_outputs(data, graph, in_order_of(graph.outputs(), excerpt.outputs));
  const std::size_t nodes = write_onnx(excerpt.model, staged.path() / kModelFile);
  if (passes(staged.path(), route, check, context)) {
    unsupported("the nodes no longer fail once they are written as ONNX");
  }
  staged.commit();
  return {folder, nodes, commands_for(route, check, context.threads)};
}

}  // namespace ingot

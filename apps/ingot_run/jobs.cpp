#include "apps/ingot_run/jobs.h"

#include "apps/console.h"
#include "apps/ingot_run/arrays.h"
#include "base/output_guard.h"
#include "compare/judge.h"
#include "ir/npy.h"
#include "runtime/format/loader.h"
#include "runtime/frozen_inputs.h"
#include "runtime/plugin.h"

namespace ingot::cli {
namespace {

namespace fs = std::filesystem;

/// By the input's name. Without --input, they are the `input_K.npy` among the expected outputs.
std::map<std::string, fs::path> input_files(const RuntimeRequest& request, const Graph& graph) {
  std::map<std::string, fs::path> files = request.inputs;
  if (!files.empty() || request.expected_folder.empty()) return files;
  for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
    const fs::path path = array_path(request.expected_folder, "input", i);
    if (fs::exists(path)) files[graph.inputs()[i].name] = path;
  }
  return files;
}

Tensor read_input(const Model& model, const std::string& name, const fs::path& path) {
  require_not_frozen(model, name);
  const auto input = std::ranges::find(model.graph.inputs(), name, &GraphInput::name);
  // The session says which inputs there are.
  if (input == model.graph.inputs().end()) return read_npy(path);
  return read_input_array(path, input->value->type.element);
}

void judge_outputs(const RuntimeRequest& request, const Model& model, RunOutcome& outcome) {
  const fs::path& folder = request.expected_folder;
  const Standard standard = choose_standard(model, nullptr);
  std::vector<Datum> found;
  std::vector<std::optional<Datum>> stored;
  for (const RunOutput& output : outcome.outputs) {
    const fs::path path = array_path(folder, "output", found.size());
    found.emplace_back(output.tensor);
    stored.push_back(fs::exists(path) ? std::optional<Datum>(read_array(path, output.tensor.type()))
                                      : std::nullopt);
  }
  Judge judge(model.graph, {standard, request.thresholds});
  judge.add_stored(stored, found, {folder.filename()});
  std::vector<OutputVerdict> verdicts;
  for (std::size_t i = 0; const OutputVerdict& verdict : judge.verdicts()) {
    if (stored[i]) outcome.outputs[i].verdict = verdicts.emplace_back(verdict);
    ++i;
  }
  require(!verdicts.empty(), "{} holds no output_K.npy for this model's {}",
          quote(request.expected_folder.string()), counted(outcome.outputs.size(), "output"));
  request.thresholds.check_use(verdicts);
  outcome.standard = standard;
  outcome.thresholds = request.thresholds;
  outcome.failures = failures_of(verdicts);
  if (const fs::path surplus = array_path(folder, "output", outcome.outputs.size());
      fs::exists(surplus)) {
    outcome.failures.push_back(formatted("{} is expected, but the model has only {}",
                                         quote(surplus.string()),
                                         counted(outcome.outputs.size(), "output")));
  }
  for (const RunOutput& output : outcome.outputs) {
    if (output.verdict) continue;
    print_remark("note", formatted("nothing is stored for the output {}, so it is not checked",
                                   quote(output.name)));
  }
}

}  // namespace

RunOutcome run_on_arrays(const RuntimeRequest& request, const CommonOptions& common) {
  const bool expects = !request.expected_folder.empty();
  require(expects || !request.output_folder.empty(),
          "give --output DIR, --expect DIR or --self-test; see --help");
  require(!expects || fs::is_directory(request.expected_folder), "--expect: {} is no folder",
          quote(request.expected_folder.string()));
  request.thresholds.check();
  const auto program = std::make_shared<const Program>(
      load_ingot(request.model, registry_with(common.plugins)), Constants::Private);
  Feed feed;
  std::vector<fs::path> sources = {request.model};
  for (const auto& [name, path] : input_files(request, program->graph())) {
    feed[name] = read_input(program->model(), name, path);
    sources.emplace_back(path);
  }
  const std::vector<Datum> data = Session(program, {common.threads}).run(feed);

  RunOutcome outcome;
  std::vector<fs::path> files;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const std::string& name = program->graph().outputs()[i].name;
    if (!data[i].is_tensor()) {
      unsupported("the output {} is {}, which a .npy file cannot hold; `ingot run` writes it",
                  quote(name), data[i]);
    }
    outcome.outputs.push_back({name, data[i].tensor()});
    if (request.output_folder.empty()) continue;
    const fs::path file = array_path(request.output_folder, "output", i);
    if (expects) sources.push_back(array_path(request.expected_folder, "output", i));
    files.push_back(file);
    outcome.outputs.back().file = file;
  }
  require_apart(files, sources);
  if (expects) judge_outputs(request, program->model(), outcome);
  if (!request.output_folder.empty()) write_outputs(request.output_folder, data);
  return outcome;
}

SelfTestOutcome run_stored_self_test(const RuntimeRequest& request, const CommonOptions& common) {
  require(
      request.inputs.empty() && request.output_folder.empty() && request.expected_folder.empty(),
      "--self-test does not go with --input, --output or --expect");
  IngotFile file = load_whole_ingot(request.model, registry_with(common.plugins));
  require(file.self_test.has_value(),
          "{} has no self-test; `ingot optimize` and `ingot quantize` store one with --self-test",
          quote(request.model.string()));
  Session session(std::make_shared<const Program>(std::move(file.model), Constants::Private),
                  {common.threads});
  return {run_self_test(*file.self_test, session), file.self_test->model_hash, instruction_set()};
}

}  // namespace ingot::cli

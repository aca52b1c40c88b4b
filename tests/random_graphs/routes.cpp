#include "tests/random_graphs/routes.h"

#include "exporter/ingot_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "importer/onnx/importer.h"
#include "ir/graph_text.h"
#include "ir/interpreter.h"
#include "runtime/format/loader.h"
#include "runtime/session.h"
#include "tests/support/paths.h"

namespace ingot::test {
namespace {

using Execute = std::function<std::vector<Datum>(const std::vector<Datum>&)>;

struct Fault {
  std::string route;
  std::string difference;
  std::string graph;
};

Execute on_interpreter(const Graph& graph) {
  return [&graph](const std::vector<Datum>& inputs) { return interpret(graph, inputs); };
}

Execute on_runtime(const Model& model) {
  const auto program = std::make_shared<const Program>(load_ingot(to_ingot_bytes(model)));
  const auto session = std::make_shared<Session>(program, SessionOptions{.threads = 1});
  return [program, session](const std::vector<Datum>& inputs) {
    Feed feed;
    for (const GraphInput& input : program->graph().inputs()) {
      feed.emplace(input.name, inputs.at(feed.size()));
    }
    return session->run(feed);
  };
}

/// An old opset may refuse a node, but the newest has them all.
Model exported_and_imported(const Model& model, std::int64_t opset) {
  const ScratchFolder folder;
  try {
    write_onnx(model, folder / "model.onnx", {.opset = opset});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    write_onnx(model, folder / "model.onnx", {.opset = kNewestWrittenOpset});
  }
  return import_onnx(folder / "model.onnx");
}

/// Not if it has one of Ingot's own nodes, a rank depends on data, or ONNX infers some size
/// wrongly.
bool passes_onnxs_checker(const Graph& graph) {
  if (any_node(graph, [](const Node& node) { return node.op().has(Trait::Internal); }))
    return false;
  try {
    exported_and_imported({graph.clone()}, kNewestWrittenOpset);
    return true;
  } catch (const Error& error) {
    return !std::string_view(error.what()).starts_with("ONNX's checker rejects");
  }
}

void compare(const RandomGraph& original, const Execute& execute) {
  for (const Run& run : original.runs) {
    const std::vector<Datum> outputs = execute(run.inputs);
    if (const auto difference = find_difference(outputs, run.expected)) {
      std::vector<std::string> inputs;
      for (const Datum& input : run.inputs) inputs.push_back(to_string(input));
      internal_fault("on {}, {}", join(inputs), *difference);
    }
  }
}

void note_fired(const PassLog& log, Tally& tally) {
  for (const PassRecord& record : log) {
    if (record.changes > 0) tally.fired.insert(record.name);
  }
}

std::optional<Fault> take_routes(const RandomGraph& original, const PassOptions& options,
                                 Tally& tally) {
  Model model{original.graph.clone()};
  std::string route;
  try {
    route = "simplified";
    note_fired(simplify(model.graph, options), tally);
    compare(original, on_interpreter(model.graph));
    const std::int64_t opset =
        Dice(original.graph.value_id_limit()).between(kOldestWrittenOpset, kNewestWrittenOpset);
    route = formatted("simplified, exported at opset {} and imported", opset);
    // A size that ONNX infers wrongly may do harm only once a branch is inlined or a shape folded.
    const bool is_doubtful = any_node(original.graph, [](const Node& node) {
      return !node.bodies.empty() || node.op().name() == "ConvTranspose";
    });
    const auto is_internal = [](const Node& node) { return node.op().has(Trait::Internal); };
    if (!any_node(original.graph, is_internal) && passes_onnxs_checker(original.graph) &&
        (!is_doubtful || passes_onnxs_checker(model.graph))) {
      compare(original, on_interpreter(exported_and_imported(model, opset).graph));
    }
    route = "fused, on reference kernels";
    note_fired(fuse(model.graph, options), tally);
    compare(original, on_interpreter(model.graph));
    route = "fused, saved and loaded, on fast kernels";
    compare(original, on_runtime(model));
  } catch (const std::exception& error) {
    return Fault{route, error.what(), to_text(model.graph)};
  }
  return std::nullopt;
}

/// Switches the passes on one by one, until the fault appears.
std::pair<std::string, Fault> first_faulty_pass(const RandomGraph& original, const Fault& fault) {
  PassOptions options;
  const std::vector<PassDescription> passes = describe_passes();
  for (const PassDescription& pass : passes) options.disabled.emplace(pass.name);
  Tally tally;
  if (const auto found = take_routes(original, options, tally)) return {"none", *found};
  for (const PassDescription& pass : passes) {
    options.disabled.erase(std::string(pass.name));
    if (const auto found = take_routes(original, options, tally)) {
      return {std::string(pass.name), *found};
    }
  }
  return {"unknown, since the fault does not repeat", fault};
}

}  // namespace

std::optional<std::string> find_fault(const RandomGraph& original, Tally& tally) {
  const std::optional<Fault> found = take_routes(original, {}, tally);
  if (!found) return std::nullopt;
  const auto [pass, fault] = first_faulty_pass(original, *found);
  return formatted("first faulty pass: {}\n{}: {}\noriginal ({}):\n{}\nup to that pass:\n{}", pass,
                   fault.route, fault.difference, join(original.motifs), to_text(original.graph),
                   fault.graph);
}

}  // namespace ingot::test

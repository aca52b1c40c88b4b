#include <cstring>

#include "exporter/ingot_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "importer/onnx/importer.h"
#include "pipeline/data/generated.h"
#include "pipeline/inspect.h"
#include "pipeline/optimize.h"
#include "pipeline/provenance.h"
#include "runtime/format/layout.h"
#include "runtime/format/loader.h"
#include "runtime/run_self_test.h"
#include "tests/fuzz/targets/targets.h"

namespace ingot::fuzz {
namespace {

Session session_of(Model model, KernelChoice kernels = KernelChoice::Fastest) {
  return Session(std::make_shared<const Program>(std::move(model)),
                 {.threads = 1, .kernels = kernels});
}

bool has_dynamic_sizes(const Graph& graph) {
  return std::ranges::any_of(graph.inputs(),
                             [](const GraphInput& input) { return !input.value->type.extents(); });
}

/// Generated inputs, in which each dynamic dimension has this size.
void run_on_size(Session& session, std::int64_t size) {
  const Graph& graph = session.program().graph();
  Generation generation;
  for (const GraphInput& input : graph.inputs()) {
    if (input.default_value) continue;
    Extents& shape = generation.sizes.shapes[input.name];
    for (const Dim& dim : input.value->type.shape.value_or(Dims(2))) {
      shape.push_back(dim.is_number() ? dim.number() : size);
    }
  }
  generate_sample(graph, generation, [&](const Sample& sample) { session.run(sample.feed); });
}

void run_generated(Session& session, Trial& trial) {
  trial.attempt([&] { run_on_size(session, 3); });
  if (has_dynamic_sizes(session.program().graph())) {
    trial.attempt([&] { run_on_size(session, 0); });
  }
}

void run_generated(Model model, KernelChoice kernels, Trial& trial) {
  Session session = session_of(std::move(model), kernels);
  run_generated(session, trial);
}

/// The file with a header that fits the rest, which no mutation would find by itself.
SharedBytes repaired(const SharedBytes& file) {
  if (file.bytes.size() < sizeof(format::Header)) return file;
  const auto copy = std::make_shared<std::vector<std::byte>>(file.bytes.begin(), file.bytes.end());
  format::Header header;
  std::memcpy(&header, copy->data(), sizeof(header));
  const format::Bytes rest = file.bytes.subspan(sizeof(header));
  header.graph_size = std::min(header.graph_size, rest.size());
  header.weights_size = rest.size() - header.graph_size;
  header.graph_checksum = format::checksum({rest.first(header.graph_size)});
  header.weights_checksum = format::checksum({rest.last(header.weights_size)});
  header.header_checksum = format::checksum(
      {std::as_bytes(std::span(&header, 1)).first(offsetof(format::Header, header_checksum))});
  std::memcpy(copy->data(), &header, sizeof(header));
  return {*copy, copy};
}

}  // namespace

void fuzz_onnx(const SharedBytes& input, Trial& trial) {
  trial.attempt([&] {
    Model model = import_onnx(input);
    run_generated(clone(model), KernelChoice::ReferenceOnly, trial);
    run_generated(clone(model), KernelChoice::Fastest, trial);
    specialize_model(model, {}, {}, {});
    simplify(model.graph);
    trial.attempt([&] { write_onnx(model, scratch_path("simplified.onnx")); });
    fuse(model.graph);
    run_generated(load_ingot(to_ingot_bytes(model)), KernelChoice::Fastest, trial);
  });
}

void fuzz_ingot(const SharedBytes& input, Trial& trial) {
  trial.attempt([&] {
    IngotFile file = load_whole_ingot(repaired(input));
    run_generated(clone(file.model), KernelChoice::ReferenceOnly, trial);
    Session session = session_of(std::move(file.model));
    run_generated(session, trial);
    if (file.self_test) trial.attempt([&] { run_self_test(*file.self_test, session); });
    // What the commands read from the file beside its graph.
    const Model& model = session.program().model();
    trial.attempt([&] { summarize_nodes(session); });
    trial.attempt([&] { recorded_float_layers(model); });
    trial.attempt([&] { recorded_frozen_inputs(model); });
    trial.attempt([&] { recorded_image_recipe(model); });
  });
}

}  // namespace ingot::fuzz

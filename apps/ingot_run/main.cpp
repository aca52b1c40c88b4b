// ingot-run: the deployed runtime alone, with nothing of ONNX or protobuf.

#include <CLI/CLI.hpp>
#include <iostream>
#include <list>

#include "apps/console.h"
#include "ir/convert.h"
#include "ir/npy.h"
#include "ir/output_guard.h"
#include "runtime/format/loader.h"
#include "runtime/frozen_inputs.h"
#include "runtime/session.h"

namespace ingot::cli {
namespace {

namespace fs = std::filesystem;

struct Flags {
  CommonFlags common;
  std::string model;
  std::vector<std::string> inputs;
  std::string folder;
};

/// An input of a type that NumPy lacks comes in the type that such an output is written in.
Tensor read_input(const Graph& graph, const std::string& name, const fs::path& path) {
  Tensor tensor = read_npy(path);
  const auto input = std::ranges::find(graph.inputs(), name, &GraphInput::name);
  if (input == graph.inputs().end()) return tensor;
  const ElementType type = input->value->type.element;
  return to_numpy_type(Tensor::zeros(type, {})).type() == tensor.type() ? convert(tensor, type)
                                                                        : tensor;
}

fs::path output_path(const Flags& flags, std::size_t index) {
  return fs::path(flags.folder) / formatted("output_{}.npy", index);
}

/// No file appears before all are written.
void write_outputs(const Flags& flags, std::span<const Datum> outputs) {
  const bool is_new = fs::create_directories(flags.folder);
  try {
    std::list<AtomicFile> files;
    for (const Datum& output : outputs) {
      const Tensor tensor = to_numpy_type(output.tensor());
      files.emplace_back(output_path(flags, files.size())).write(npy_header(tensor));
      files.back().write({tensor.data(), tensor.byte_size()});
    }
    for (AtomicFile& file : files) file.commit();
  } catch (...) {
    std::error_code ignored;
    if (is_new) fs::remove_all(flags.folder, ignored);
    throw;
  }
}

void print_outputs(const Flags& flags, const Graph& graph, std::span<const Datum> outputs) {
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = graph.outputs()[i].name;
    const std::string file = output_path(flags, i).string();
    entries.push_back(flags.common.json
                          ? formatted(R"({{"name": {}, "shape": {}, "file": {}}})",
                                      json_string(name), outputs[i].tensor().shape(),
                                      json_string(file))
                          : formatted("{}  {}  {}", printable(file), printable(name), outputs[i]));
  }
  std::cout << (flags.common.json ? formatted(R"({{"outputs": [{}]}})", join(entries))
                                  : join(entries, "\n"))
            << '\n';
}

ExitStatus run(const Flags& flags) {
  const auto program =
      std::make_shared<const Program>(load_ingot(flags.model, flags.common.registry()));
  const Graph& graph = program->graph();
  Feed feed;
  std::vector<fs::path> sources = {flags.model};
  for (const auto& [name, path] : split_settings("--input", flags.inputs)) {
    require_not_frozen(program->model(), name);
    feed[name] = read_input(graph, name, path);
    sources.emplace_back(path);
  }
  const std::vector<Datum> outputs = Session(program, {flags.common.threads}).run(feed);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].is_tensor()) {
      unsupported("the output {} is {}, which a .npy file cannot hold; `ingot run` writes it",
                  quote(graph.outputs()[i].name), outputs[i]);
    }
    require_apart(output_path(flags, i), sources);
  }
  write_outputs(flags, outputs);
  print_outputs(flags, graph, outputs);
  return ExitStatus::Done;
}

}  // namespace
}  // namespace ingot::cli

int main(int argc, char** argv) {
  ingot::cli::Flags flags;
  CLI::App program("Runs an .ingot model on NumPy arrays.", "ingot-run");
  ingot::cli::align_help(program);
  program.add_option("model", flags.model, "The .ingot file")->required()->type_name("");
  ingot::cli::add_repeated(program, "--input", "NAME=FILE.npy", flags.inputs, "Feed one input");
  program.add_option("-o,--output", flags.folder, "The folder that gets output_K.npy")
      ->required()
      ->type_name("DIR");
  flags.common.add_to(program);
  program.footer("Example: ingot-run model.ingot --input image=cat.npy -o results");
  return ingot::cli::run_program(program, {argv, argv + argc},
                                 [&] { return ingot::cli::run(flags); });
}

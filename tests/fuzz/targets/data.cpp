#include "importer/samples/labels.h"
#include "importer/samples/npz_archive.h"
#include "importer/samples/sample_source.h"
#include "ir/npy.h"
#include "tests/fuzz/targets/targets.h"

namespace ingot::fuzz {
namespace {

/// A graph with these inputs, named x and y.
Graph graph_taking(const Types& inputs) {
  Graph graph;
  for (const Type& type : inputs) graph.add_input(graph.inputs().empty() ? "x" : "y", type);
  return graph;
}

/// With a free batch, a fixed one, two inputs and an unknown rank.
std::vector<Graph> sample_takers() {
  const Dim batch = input_symbol("x", 0);
  std::vector<Graph> graphs;
  graphs.push_back(graph_taking({{ElementType::F32, Dims{batch, 3}}}));
  graphs.push_back(graph_taking({{ElementType::U8, Dims{2, Dim(), 3}}}));
  graphs.push_back(graph_taking({{ElementType::I64, Dims{batch, input_symbol("x", 1)}},
                                 {ElementType::Bool, Dims{input_symbol("y", 0)}}}));
  graphs.push_back(graph_taking({{ElementType::F16}}));
  return graphs;
}

void read_as_samples(const std::filesystem::path& path, Trial& trial) {
  static const std::vector<Graph> graphs = sample_takers();
  for (const Graph& graph : graphs) {
    trial.attempt([&] {
      const SampleSource source(path, graph, {.max_rows = 2});
      source.read(0);
      source.read(source.size() - 1);
      source.row_files();
    });
  }
}

}  // namespace

void fuzz_npy(const SharedBytes& input, Trial& trial) {
  // The copy reads each element.
  if (trial.attempt([&] { parse_npy(input).clone(); })) {
    read_as_samples(scratch_file("samples.npy", input.text()), trial);
  }
}

void fuzz_npz(const SharedBytes& input, Trial& trial) {
  trial.attempt([&] {
    const NpzArchive archive(input);
    for (std::size_t index = 0; index < archive.keys().size(); ++index) {
      trial.attempt([&] { archive.read(index).clone(); });
    }
    read_as_samples(scratch_file("samples.npz", input.text()), trial);
  });
}

void fuzz_labels(const SharedBytes& input, Trial& trial) {
  const std::filesystem::path path = scratch_file("labels.txt", input.text());
  const std::vector<std::string> pictures{"cats/1.jpg", "dogs/1.jpg", "dogs/a b.png"};
  const std::vector<std::string> rows_of_one_array(3, "x.npy");
  for (const std::vector<std::string>* files : {&pictures, &rows_of_one_array}) {
    trial.attempt([&] {
      const std::vector<std::int64_t> labels = read_labels(path, *files);
      if (labels.size() != files->size() || std::ranges::min(labels) < 0) {
        internal_fault("{} samples got the labels {}", files->size(), labels);
      }
    });
  }
}

}  // namespace ingot::fuzz

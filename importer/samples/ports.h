// Matches the arrays in data files to a graph's inputs and outputs.
#pragma once

#include "importer/samples/data_files.h"
#include "importer/samples/sample_source.h"

namespace ingot {

/// An input or output of the graph.
struct Port {
  std::string name;
  Type type;
  bool has_default = false;
  bool is_required = true;
};

/// One entry for each port, and nothing where the file has no data for it.
using PortData = std::vector<std::optional<Datum>>;

std::vector<Port> input_ports(const Graph& graph, const SampleOptions& options);
std::vector<Port> output_ports(const Graph& graph);

/// The input that an array without a name is meant for. Raises Invalid if there are several.
std::size_t sole_input(const std::vector<Port>& inputs);

/// The data as it is stored, from any file but a picture. Raises Invalid unless it has every
/// required input. Every error names the file.
PortData read_inputs(const DataFile& file, const std::vector<Port>& inputs,
                     const SampleOptions& options);

PortData read_test_outputs(const std::filesystem::path& folder, const std::vector<Port>& outputs);

}  // namespace ingot

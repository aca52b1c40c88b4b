// A folder in ONNX's test-data layout: model.onnx, and test_data_set_N with inputs and outputs.
#pragma once

#include <filesystem>

#include "ir/graph.h"

namespace ingot::test {

struct DataSet {
  Feed inputs;
  std::vector<Datum> outputs;
};

/// The folders directly in `parent` that hold a model, sorted.
std::vector<std::filesystem::path> case_folders(const std::filesystem::path& parent);

/// Matches files to the graph's inputs and outputs by name, or else by position.
std::vector<DataSet> read_data_sets(const std::filesystem::path& folder, const Graph& graph);

/// One datum for each of the graph's inputs, with defaults filled in.
std::vector<Datum> in_input_order(const Feed& feed, const Graph& graph);

}  // namespace ingot::test

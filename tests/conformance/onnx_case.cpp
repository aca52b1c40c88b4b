#include "tests/conformance/onnx_case.h"

#include "importer/onnx/data_file.h"

namespace ingot::test {

namespace fs = std::filesystem;

std::vector<fs::path> case_folders(const fs::path& parent) {
  std::vector<fs::path> folders;
  if (!fs::is_directory(parent)) return folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    if (fs::exists(entry.path() / "model.onnx")) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

std::vector<DataSet> read_data_sets(const fs::path& folder, const Graph& graph) {
  std::vector<const GraphInput*> required;
  for (const GraphInput& input : graph.inputs()) {
    if (!input.default_value) required.push_back(&input);
  }
  std::vector<DataSet> sets;
  const auto file = [&](std::string_view kind, std::size_t index) {
    return folder / formatted("test_data_set_{}/{}_{}.pb", sets.size(), kind, index);
  };
  while (fs::exists(file("output", 0))) {
    DataSet set;
    for (std::size_t i = 0; fs::exists(file("input", i)); ++i) {
      const Type type = i < required.size() ? required[i]->value->type : Type{};
      const NamedDatum input = read_onnx_data(file("input", i), type);
      const bool is_named = std::ranges::count(graph.inputs(), input.name, &GraphInput::name) > 0;
      set.inputs[is_named ? input.name : required.at(i)->name] = input.datum;
    }
    for (const GraphOutput& output : graph.outputs()) {
      const fs::path path = file("output", set.outputs.size());
      set.outputs.push_back(read_onnx_data(path, output.value->type).datum);
    }
    sets.push_back(std::move(set));
  }
  return sets;
}

std::vector<Datum> in_input_order(const Feed& feed, const Graph& graph) {
  std::vector<Datum> inputs;
  for (const GraphInput& input : graph.inputs()) {
    inputs.push_back(feed.contains(input.name) ? feed.at(input.name) : input.default_value.value());
  }
  return inputs;
}

}  // namespace ingot::test

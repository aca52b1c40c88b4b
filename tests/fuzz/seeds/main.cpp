// ingot-fuzz-seeds FOLDER writes the seeds that take Ingot to make: FOLDER/onnx, ingot and profile.
#include <onnx/onnx_pb.h>

#include <fstream>
#include <iostream>
#include <ranges>

#include "exporter/ingot_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "importer/onnx/importer.h"
#include "ir/npy.h"
#include "pipeline/provenance.h"
#include "pipeline/quantize/calibrate.h"
#include "runtime/format/self_test.h"
#include "tests/fuzz/targets/onnx_text.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/random_graphs/generator.h"
#include "tests/support/paths.h"

namespace ingot::fuzz {
namespace {

namespace fs = std::filesystem;

/// Larger files are slow to run, and their mutations mostly hit weights.
constexpr std::size_t kMaxSeedBytes = 12'000;
constexpr int kRandomGraphs = 250;

void write_seed(const fs::path& path, std::string_view content) {
  fs::create_directories(path.parent_path());
  if (content.size() <= kMaxSeedBytes) std::ofstream(path, std::ios::binary) << content;
}

template <class Message>
Message parsed(const fs::path& path) {
  Message message;
  require(message.ParseFromString(map_file(path).text()), "cannot parse {}", path.string());
  return message;
}

template <class T>
void move_raw_data(onnx::TensorProto& tensor, google::protobuf::RepeatedField<T>& numbers) {
  if (tensor.data_type() != static_cast<int>(element_type_of<T>()) || tensor.raw_data().empty())
    return;
  numbers.resize(tensor.raw_data().size() / sizeof(T), 0);
  std::ranges::copy(tensor.raw_data(), reinterpret_cast<char*>(numbers.mutable_data()));
  tensor.clear_raw_data();
}

/// The ONNX file, with its numbers where the mutator sees them, and the .ingot file made from it.
void write_model_seeds(const fs::path& folder, const std::string& name, onnx::ModelProto proto) {
  for (onnx::TensorProto& tensor : *proto.mutable_graph()->mutable_initializer()) {
    move_raw_data(tensor, *tensor.mutable_float_data());
    move_raw_data(tensor, *tensor.mutable_int64_data());
  }
  for (onnx::ValueInfoProto& output : *proto.mutable_graph()->mutable_output()) output.clear_type();
  const std::string file = proto.SerializeAsString();
  if (file.size() > kMaxSeedBytes) return;
  // Operators that Ingot refuses make no seed.
  Trial().attempt([&] {
    Model model = import_onnx({std::as_bytes(std::span(file))});
    write_seed(folder / "onnx" / name, file);
    simplify(model.graph);
    fuse(model.graph);
    write_seed(folder / "ingot" / name, to_ingot_bytes(model).text());
  });
}

/// Equal for cases that differ only in their numbers.
std::string kind_of(const onnx::ModelProto& model) {
  std::string kind;
  for (const onnx::NodeProto& node : model.graph().node()) {
    kind += formatted("{}/{} ", node.op_type(), node.input_size());
    for (const auto& attribute : node.attribute()) kind += attribute.name() + attribute.s();
  }
  return kind;
}

/// All inputs but the first become constants, as shapes and weights are in real models.
void freeze_inputs(onnx::GraphProto& graph, const fs::path& data) {
  for (int index = graph.input_size() - 1; index > 0; --index) {
    const fs::path file = data / formatted("input_{}.pb", index);
    if (!fs::exists(file) || !graph.input(index).type().has_tensor_type()) continue;
    onnx::TensorProto& tensor = *graph.add_initializer() = parsed<onnx::TensorProto>(file);
    tensor.set_name(graph.input(index).name());
    graph.mutable_input()->DeleteSubrange(index, 1);
  }
}

void write_conformance_seeds(const fs::path& folder) {
  std::set<fs::path> cases;
  for (const char* group : {"node", "pytorch-operator", "simple"}) {
    cases.insert(fs::directory_iterator(test::onnx_cases_folder() / group), {});
  }
  std::set<std::string> kinds;
  for (const fs::path& path : cases) {
    const std::string name = path.filename();
    // These repeat another case, with its function body written out.
    if (name.find("_expanded") != std::string::npos) continue;
    auto model = parsed<onnx::ModelProto>(path / "model.onnx");
    if (!kinds.insert(kind_of(model)).second) continue;
    freeze_inputs(*model.mutable_graph(), path / "test_data_set_0");
    write_model_seeds(folder, name, model);
  }
}

/// What neither of the others has. A blank line separates two models.
void write_written_seeds(const fs::path& folder) {
  const SharedBytes file = map_file(test::source_folder() / "tests/fuzz/seeds/models.onnxtxt");
  for (const auto text : std::views::split(file.text(), std::string_view("\n\n"))) {
    const onnx::ModelProto model = parse_onnx_text({text.begin(), text.end()});
    write_model_seeds(folder, model.graph().name(), model);
  }
}

void write_random_seeds(const fs::path& folder) {
  const fs::path file = scratch_path("random.onnx");
  for (int seed = 0; seed < kRandomGraphs; ++seed) {
    if (Trial().attempt([&] { write_onnx({test::random_graph(seed).graph}, file); })) {
      write_model_seeds(folder, formatted("random_{}", seed), parsed<onnx::ModelProto>(file));
    }
  }
}

void write_profile_seeds(const fs::path& folder) {
  Tensor samples = Tensor::uninitialized(ElementType::F32, {2, 4, 4, 4});
  // Few different values keep the histograms short.
  std::ranges::generate(samples.mutable_values<float>(),
                        [i = 0]() mutable { return (++i % 3) - 1; });
  const CalibrateRequest request{
      profiled_model(), scratch_path("seed.json"), {scratch_path("seed.npy")}};
  write_npy(request.data.source.path, samples);
  calibrate_model(request, {});
  std::string text(map_file(request.output).text());
  const std::string hash = model_hash(profiled_model());
  text.replace(text.find(hash), hash.size(), kHashPlaceholder);
  std::erase(text, ' ');
  write_seed(folder / "profile/calibrated", text);
  write_seed(folder / "profile/ranges", text.substr(0, text.find(",\n\"observed\"")) + "}");
}

void write_self_test_seed(const fs::path& folder) {
  OptimizeRequest request{{profiled_model(), scratch_path("seed.ingot")}};
  request.self_test = true;
  optimize_model(request, {}).file->commit();
  write_seed(folder / "ingot/self_test", map_file(request.output).text());
}

}  // namespace
}  // namespace ingot::fuzz

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: ingot-fuzz-seeds FOLDER\n";
    return 2;
  }
  ingot::fuzz::write_profile_seeds(arguments[1]);
  ingot::fuzz::write_self_test_seed(arguments[1]);
  ingot::fuzz::write_written_seeds(arguments[1]);
  ingot::fuzz::write_conformance_seeds(arguments[1]);
  ingot::fuzz::write_random_seeds(arguments[1]);
}

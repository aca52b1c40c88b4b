#include <bit>
#include <cstring>

#include "exporter/ingot_writer.h"
#include "ir/custom_operator.h"
#include "ir/interpreter.h"
#include "runtime/format/layout.h"
#include "runtime/format/loader.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

using enum ElementType;

Operator builtin(std::string_view name, Attributes attributes = {}) {
  return Registry::builtin().make(name, std::move(attributes));
}

Graph branch(std::string_view op, const Type& type) {
  Graph body(Graph::Role::Body);
  Value* x = body.add_input("captured", type);
  body.add_output("result", body.add(builtin(op), {x, body.add_constant(Tensor::scalar(2.0F))}));
  return body;
}

/// y = min(x + bias, 5), times or minus 2. It also has inputs that nothing reads.
Model sample_model() {
  Model model{Graph(), {{"author", "Ünï"}, {"empty", ""}}};
  Graph& graph = model.graph;
  Value* x = graph.add_input("x", {F32, Dims{input_symbol("x", 0), 2}}, {}, {"batch", ""});
  Value* doubles = graph.add_input("doubles", {Bool, Dims{}}, Tensor::scalar(true));
  graph.add_input("list", {.element = I64, .shape = Dims{Dim()}, .is_sequence = true});
  graph.add_input("maybe", {.element = F16, .is_optional = true});
  Value* bias = graph.add_constant(floats({2}, {1, 2}), "bias");
  Value* sum = graph.add_node({builtin("Add"), {x, bias}, 1, {"add", "norm"}}).output();
  sum->origin = {"sum", {1, 0}, {0.5F, 4}};
  Value* limit = graph.add_constant(Tensor::scalar(5.0F));
  NodeSpec choice{builtin("If"), {doubles, graph.add(builtin("Clip"), {sum, nullptr, limit})}};
  choice.bodies.push_back(branch("Mul", sum->type));
  choice.bodies.push_back(branch("Sub", sum->type));
  graph.add_output("y", graph.add_node(std::move(choice)).output());
  graph.add_output("bias", bias);
  return model;
}

void expect_sample_model(const Model& model) {
  EXPECT_EQ(model.metadata, (std::map<std::string, std::string>{{"author", "Ünï"}, {"empty", ""}}));
  const std::vector<GraphInput>& inputs = model.graph.inputs();
  ASSERT_EQ(inputs.size(), 4);
  EXPECT_TRUE(inputs[0].value->type.shape == (Dims{input_symbol("x", 0), 2}));
  EXPECT_EQ(inputs[0].dim_labels, (std::vector<std::string>{"batch", ""}));
  EXPECT_EQ(inputs[1].default_value, Tensor::scalar(true));
  EXPECT_EQ(to_string(inputs[1].value->type), "bool[]");
  EXPECT_EQ(to_string(inputs[2].value->type), "sequence<i64[?]>");
  EXPECT_EQ(to_string(inputs[3].value->type), "optional<f16[...]>");

  const Node& add = model.graph.nodes().front();
  EXPECT_EQ(add.origins, (std::vector<std::string>{"add", "norm"}));
  EXPECT_EQ(add.input(1)->origin.tensor, "bias");
  EXPECT_EQ(add.output()->origin.tensor, "sum");
  EXPECT_EQ(add.output()->origin.permutation, (Permutation{1, 0}));
  EXPECT_EQ(add.output()->origin.channel_scale, (std::vector<float>{0.5F, 4}));
  EXPECT_EQ(model.graph.outputs()[0].name, "y");

  std::vector<Datum> data{floats({1, 2}, {3, 4}), Tensor::scalar(true), Sequence{I64}, {}};
  EXPECT_TRUE(is_close(interpret(model.graph, data)[0], floats({1, 2}, {8, 10})));
  data[1] = Tensor::scalar(false);
  EXPECT_TRUE(is_close(interpret(model.graph, data)[0], floats({1, 2}, {2, 3})));
  EXPECT_TRUE(is_close(interpret(model.graph, data)[1], floats({2}, {1, 2})));
}

Model model_of_constants(const std::vector<Tensor>& tensors) {
  Model model;
  for (const Tensor& tensor : tensors) model.graph.add_output("", model.graph.add_constant(tensor));
  return model;
}

std::string bytes_of(const Model& model) { return std::string(to_ingot_bytes(model).text()); }

Model load(const std::string& bytes, const Registry& registry = Registry::builtin()) {
  return load_ingot(SharedBytes{std::as_bytes(std::span(bytes))}, registry);
}

/// The file with right checksums for whatever it now holds.
std::string resealed(std::string bytes, std::uint32_t version = format::kVersion) {
  format::Header header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  const format::Bytes rest = std::as_bytes(std::span(bytes)).subspan(sizeof(header));
  header = format::make_header({rest.first(header.graph_size)}, {rest.subspan(header.graph_size)});
  header.version = version;
  header.header_checksum = format::checksum({std::as_bytes(std::span(&header, 1)).first(56)});
  std::memcpy(bytes.data(), &header, sizeof(header));
  return bytes;
}

Registry registry_with_copy(const std::string& name) {
  Registry registry = Registry::builtin();
  add_custom_operator(
      registry, {name, [](const Attributes&, const Operands& in) { return Types{in.like(0)}; },
                 [](const Attributes&, Inputs in, Outputs out) { out.set(0, in[0]); }});
  return registry;
}

Model model_of(const Operator& op) {
  Model model;
  model.graph.add_output("y", model.graph.add(op, {model.graph.add_input("x", {F32})}));
  return model;
}

TEST(IngotFile, KeepsTheWholeModel) {
  const ScratchFolder folder;
  write_ingot(sample_model(), folder / "model.ingot");
  expect_sample_model(load_ingot(folder / "model.ingot"));
  EXPECT_EQ(map_file(folder / "model.ingot").text(), bytes_of(sample_model()));
}

// Never write this fixture again: it stands for the files that users have.
TEST(IngotFile, ReadsVersion1) {
  expect_sample_model(load_ingot(source_folder() / "tests/exporter/fixtures/version1.ingot"));
}

TEST(IngotFile, SavingALoadedModelGivesTheSameBytes) {
  const std::string bytes = bytes_of(sample_model());
  EXPECT_EQ(bytes_of(load(bytes)), bytes);
}

TEST(IngotFile, KeepsEveryKindOfAttributeBitForBit) {
  const Attributes attributes{{"integer", INT64_MIN},
                              {"zero", -0.0F},
                              {"string", std::string("a\0b", 3)},
                              {"no string", std::string()},
                              {"tensor", integers({1, 2})},
                              {"no tensor", Tensor()},
                              {"integers", Extents{-1, 1LL << 40}},
                              {"no integers", Extents{}},
                              {"floats", std::vector<float>{1.5F}},
                              {"strings", std::vector<std::string>{"", "b"}}};
  const Registry registry = registry_with_copy("my.Copy");
  const Model loaded = load(bytes_of(model_of(registry.make("my.Copy", attributes))), registry);
  const Attributes kept = loaded.graph.nodes().front().op().attributes();
  EXPECT_TRUE(kept == attributes);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(std::get<float>(kept.at("zero"))), 0x80000000U);
}

TEST(IngotFile, UsesAlignedWeightsInPlace) {
  const std::vector<Tensor> tensors{random_tensor({3}, 1, 0, 9, U8), floats({0, 2}, {}),
                                    random_tensor({5, 7}, 2), random_tensor({9}, 3, -8, 7, I4)};
  const SharedBytes file = to_ingot_bytes(model_of_constants(tensors));
  const Model loaded = load_ingot(file);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = *loaded.graph.outputs()[i].value->constant();
    EXPECT_EQ(tensor, tensors[i]);
    const std::ptrdiff_t offset = tensor.data() - file.bytes.data();
    EXPECT_TRUE(offset > 0 && offset <= std::ssize(file.bytes) && offset % 64 == 0) << offset;
  }
}

TEST(IngotFile, StoresEqualConstantsOnceAndDeadOnesNever) {
  const Tensor weights = random_tensor({10'000}, 1);
  Model model = model_of_constants({weights, weights.clone()});
  model.graph.add_constant(random_tensor({10'000}, 2));
  EXPECT_LT(bytes_of(model).size(), 41'000);
  EXPECT_EQ(*load(bytes_of(model)).graph.outputs()[1].value->constant(), weights);
}

TEST(IngotFile, RefusesEveryChangedByteAndEveryTruncation) {
  const std::string bytes = bytes_of(sample_model());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] = static_cast<char>(changed[i] + 1);
    ASSERT_TRUE(raises(ErrorKind::Invalid, i < 8 ? "not an .ingot file" : "damaged", [&] {
      load(changed);
    })) << i;
    ASSERT_TRUE(raises(ErrorKind::Invalid, i == 0 ? "empty" : "truncated", [&] {
      load(bytes.substr(0, i));
    })) << i;
  }
  EXPECT_TRUE(raises(ErrorKind::Invalid, "should end after", [&] { load(bytes + "x"); }));
}

TEST(IngotFile, NamesNewerAndForeignFiles) {
  EXPECT_TRUE(raises(ErrorKind::Unsupported, "format version 2",
                     [] { load(resealed(bytes_of(sample_model()), 2)); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "Git LFS pointer",
                     [] { load("version https://git-lfs.github.com/spec/v1\n"); }));
}

TEST(IngotFile, ChecksTheGraphBehindItsChecksum) {
  const std::string bytes = bytes_of(sample_model());
  std::size_t refused = 0;
  for (std::size_t i = sizeof(format::Header); i < bytes.size(); ++i) {
    for (const char value : {'\x00', '\x04', '\xff'}) {
      std::string changed = bytes;
      changed[i] = value;
      try {
        load(resealed(changed));
      } catch (const Error& error) {
        ASSERT_NE(error.kind(), ErrorKind::Internal) << i << ": " << error.what();
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, bytes.size());
}

TEST(IngotFile, RefusesElementsOutsideTheirType) {
  for (const auto& [type, stored] : std::vector<std::pair<ElementType, char>>{
           {Bool, 2}, {U4, 16}, {I4, 8}, {I4, -9}, {U2, -1}, {I2, 2}, {F4E2M1, 16}}) {
    std::string bytes = bytes_of(model_of_constants({Tensor::zeros(type, {3})}));
    bytes.back() = stored;
    EXPECT_TRUE(raises(ErrorKind::Invalid, "holds the value", [&] { load(resealed(bytes)); }))
        << to_string(type);
  }
}

TEST(IngotFile, TellsACustomOperatorFromItsBuiltInNamesake) {
  const Registry registry = registry_with_copy("Neg");
  const std::string custom = bytes_of(model_of(registry.make("Neg", {})));
  const std::vector<Datum> one{Tensor::scalar(1.0F)};
  EXPECT_TRUE(is_close(interpret(load(custom, registry).graph, one)[0], Tensor::scalar(1.0F)));
  EXPECT_TRUE(raises(ErrorKind::Unsupported, "--plugin", [&] { load(custom); }));
  const Model plain = load(bytes_of(model_of(builtin("Neg"))), registry);
  EXPECT_TRUE(is_close(interpret(plain.graph, one)[0], Tensor::scalar(-1.0F)));
}

TEST(IngotFile, AFailedWriteKeepsThePreviousFile) {
  const ScratchFolder folder;
  write_file(folder / "model.ingot", "previous");
  Model model;
  model.graph.add_input("x", {F32, Dims{Dim::symbol("n") * 2}});
  EXPECT_TRUE(raises(ErrorKind::Unsupported, "neither a number nor a symbol",
                     [&] { write_ingot(model, folder / "model.ingot"); }));
  EXPECT_EQ(map_file(folder / "model.ingot").text(), "previous");
}

}  // namespace
}  // namespace ingot::test

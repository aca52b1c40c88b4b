#include "tests/api/models.h"

#include "exporter/ingot_writer.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/linear/matmul.h"
#include "runtime/format/self_test.h"
#include "runtime/frozen_inputs.h"
#include "runtime/plugin.h"
#include "tests/support/graphs.h"

namespace ingot::test {
namespace {

using enum ElementType;

std::string file_of(const Model& model, const SelfTest* self_test = nullptr) {
  const SharedBytes file = to_ingot_bytes(model, self_test);
  return {reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size()};
}

Model layer() {
  Model model;
  model.metadata = {{"author", "me"}, {std::string(kFrozenInputKey) + "mode", ""}};
  Graph& graph = model.graph;
  Value* x = graph.add_input("x", {F32, Dims{input_symbol("x", 0), 2}}, {}, {"rows", ""});
  Value* offset =
      graph.add_input("offset", {F32, Dims{2}}, Tensor::vector(std::vector<float>{10, 20}));
  Value* weights = graph.add_constant(Tensor::of({2, 2}, std::vector<float>{1, 2, 3, 4}));
  graph.add_output("product", graph.add(MatMul{}, {x, weights}));
  graph.add_output("sum", graph.add(Add{}, {x, offset}));
  return model;
}

}  // namespace

std::string layer_file() { return file_of(layer()); }

std::string self_tested_file(const std::vector<float>& product) {
  const SelfTest test{.sample = {{"x", Tensor::of({1, 2}, std::vector<float>{1, 1})}},
                      .expectations = {{.output = "product",
                                        .value = Tensor::of({1, 2}, product),
                                        .criteria = {Tolerance{.absolute = 0.01}}}}};
  return file_of(layer(), &test);
}

std::string convolution_file() {
  Graph graph;
  Value* x = graph.add_input("x", {F32, Dims{1, 8, input_symbol("x", 2), input_symbol("x", 3)}});
  Value* weights = graph.add_constant(Tensor::of({8, 8, 1, 1}, std::vector<float>(64, 1)));
  graph.add_output("y", graph.add(Registry::builtin().make("Conv", {}), {x, weights}));
  return file_of({std::move(graph)});
}

std::string loop_file() { return file_of({idle_loop()}); }

std::string positives_file() {
  Registry registry;
  load_plugin(INGOT_EXAMPLE_PLUGIN, registry);
  Graph graph;
  Value* x = graph.add_input("x", {F32, Dims{input_symbol("x", 0)}});
  graph.add_output("y", graph.add(registry.make("com.example.Positives", {}), {x}));
  return file_of({std::move(graph)});
}

std::string cache_file() {
  Graph graph;
  const auto tokens = [&](const std::string& name) {
    return graph.add_input(name, {F32, Dims{1, input_symbol(name, 1)}}, std::nullopt,
                           {"", "sequence"});
  };
  const Registry& known = Registry::builtin();
  Value* all =
      graph.add(known.make("Concat", {{"axis", 1}}), {tokens("past_key_values.0"), tokens("x")});
  graph.add_output("present.0", all);
  graph.add_output("total", graph.add(known.make("ReduceSum", {}), {all}));
  return file_of({std::move(graph)});
}

std::string sequence_file() {
  Graph graph;
  Value* x = graph.add_input("x", {F32});
  graph.add_output("items", graph.add(Registry::builtin().make("SequenceConstruct", {}), {x}));
  graph.add_output("same", x);
  return file_of({std::move(graph)});
}

}  // namespace ingot::test

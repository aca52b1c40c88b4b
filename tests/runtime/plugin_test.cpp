#include "runtime/plugin.h"

#include <cmath>

#include "base/files.h"
#include "ir/custom_operator.h"
#include "runtime/plugin_call.h"
#include "runtime/session.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

using enum ElementType;

/// The operator keeps the library loaded after the registry is gone.
Operator example(std::string_view name, Attributes attributes = {}) {
  Registry registry;
  load_plugin(INGOT_EXAMPLE_PLUGIN, registry);
  return registry.make(name, std::move(attributes));
}

Model model_of(const Operator& op) {
  Model model;
  Value* x = model.graph.add_input("x", {F32, Dims{input_symbol("x", 0)}});
  model.graph.add_output("y", model.graph.add(op, {x}));
  return model;
}

Tensor run(Session& session, const std::vector<float>& x) {
  return session.run({{"x", Tensor::vector(x)}})[0].tensor();
}

Types same_type(const Attributes& /*attributes*/, const Operands& in) { return {in.like(0)}; }

Operator custom(CustomOperator definition) {
  Registry registry;
  const std::string name = definition.name;
  add_custom_operator(registry, std::move(definition));
  return registry.make(name, {});
}

TEST(Plugin, KeepsSymbolicSizesAndRunsAtAnySize) {
  Model model = model_of(example("com.example.SoftCap", {{"limit", 2.0F}}));
  EXPECT_TRUE(model.graph.outputs()[0].value->type.shape == Dims{input_symbol("x", 0)});
  Session session(std::make_shared<Program>(std::move(model)));
  EXPECT_TRUE(is_close(run(session, {0, 2, -100}), floats({3}, {0, 2 * std::tanh(1.0F), -2})));
  EXPECT_TRUE(is_close(run(session, {100}), floats({1}, {2})));
  EXPECT_TRUE(is_close(run(session, {}), floats({0}, {})));
}

TEST(Plugin, AShapeMayDependOnTheData) {
  Session session(std::make_shared<Program>(model_of(example("com.example.Positives"))));
  EXPECT_TRUE(is_close(run(session, {1, -2, 3}), floats({2}, {1, 3})));
  EXPECT_TRUE(is_close(run(session, {-1, -2, -3}), floats({0}, {})));
}

TEST(Plugin, ItsMessageBecomesAnError) {
  EXPECT_TRUE(raises(ErrorKind::Invalid, "the positive float 'limit'",
                     [] { model_of(example("com.example.SoftCap")); }));
}

TEST(Plugin, AFileThatIsNoLibraryIsRefused) {
  const ScratchFolder folder;
  write_file(folder / "text.so", "text");
  Registry registry;
  for (const char* name : {"text.so", "missing.so"}) {
    EXPECT_TRUE(raises(ErrorKind::File, name, [&] { load_plugin(folder / name, registry); }));
  }
  EXPECT_TRUE(registry.definitions().empty());
}

TEST(Plugin, SeesOmittedInputsAndEveryKindOfAttribute) {
  const auto infer = [](const IngotPluginCall* call) -> const char* {
    const IngotPluginAttribute* attributes = call->attributes;
    const Extents seen{call->inputs[0].element,
                       call->inputs[1].rank == INGOT_PLUGIN_UNKNOWN ? 1 : 0,
                       attributes[0].integers[attributes[0].count - 1],
                       static_cast<std::int64_t>(attributes[1].string_sizes[1]),
                       attributes[1].strings[1][0],
                       *static_cast<const std::int64_t*>(attributes[2].tensor->data)};
    call->output(call, 0, INGOT_PLUGIN_I32, std::ssize(seen), seen.data());
    return nullptr;
  };
  const Attributes attributes{
      {"a", Extents{4, 5}}, {"b", std::vector<std::string>{"", "ABC"}}, {"c", integers({7})}};
  const Type unranked{F32};
  const Types types = infer_in_plugin({"op", infer}, attributes, Operands({{}, {&unranked}}, 1));
  EXPECT_EQ(to_string(types[0]), "i32[0, 1, 5, 3, 65, 7]");
}

TEST(Plugin, AKernelThatBreaksTheRulesIsStopped) {
  static constexpr std::int64_t kSize = 3;
  const std::vector<std::pair<std::string_view, IngotPluginFunction>> cases{
      {"does not give output 0", [](const IngotPluginCall*) -> const char* { return nullptr; }},
      {"but its shape rule as f32[2]",
       [](const IngotPluginCall* call) -> const char* {
         EXPECT_EQ(call->output(call, 0, INGOT_PLUGIN_F32, 1, &kSize), nullptr);
         return nullptr;
       }},
      {"gives output 1, but the node has 1 output", [](const IngotPluginCall* call) -> const char* {
         EXPECT_EQ(call->output(call, 1, INGOT_PLUGIN_F32, 1, &kSize), nullptr);
         return "refused";
       }}};
  for (const auto& [message, kernel] : cases) {
    const Operator op =
        custom({"op", same_type, [&](const Attributes& all, Inputs in, Outputs out) {
                  evaluate_in_plugin({"op", nullptr, kernel}, all, in, out);
                }});
    EXPECT_TRUE(raises(ErrorKind::Invalid, message, [&] { evaluate(op, {floats({2}, {1, 2})}); }));
  }
}

TEST(CustomOperator, ReplacesABuiltInOperatorAndItsFastKernel) {
  const Operator op = custom(
      {"Relu", same_type, [](const Attributes&, Inputs in, Outputs out) { out.set(0, in[0]); }});
  EXPECT_TRUE(op.has(Trait::Opaque));
  Session session(std::make_shared<Program>(model_of(op)));
  EXPECT_TRUE(is_close(run(session, {-1, 1}), floats({2}, {-1, 1})));
}

TEST(CustomOperator, IsHeldToItsShapeRule) {
  const auto vector = [](const Attributes&, const Operands&) { return Types{{F32, Dims(1)}}; };
  const auto run_kernel = [&](const std::function<void(Outputs)>& kernel) {
    evaluate(custom({"op", vector, [&](const Attributes&, Inputs, Outputs out) { kernel(out); }}),
             {floats({1}, {1})});
  };
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "did not set output 0", [&] { run_kernel([](Outputs) {}); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "output 0 is i64[1], but its shape rule gives f32[?]",
                     [&] { run_kernel([](Outputs out) { out.set(0, integers({1})); }); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "no licence",
                     [&] { run_kernel([](Outputs) { throw std::runtime_error("no licence"); }); }));
}

}  // namespace
}  // namespace ingot::test

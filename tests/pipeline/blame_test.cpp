// `verify --blame` on faults that are planted in real rewrites and kernels.
#include "exporter/onnx/onnx_writer.h"
#include "ir/ops/convolution/conv.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/fused/layers.h"
#include "pipeline/commands.h"
#include "pipeline/optimize.h"
#include "pipeline/verify/verify.h"
#include "tests/pipeline/faulty_kernels.h"
#include "tests/pipeline/faulty_passes.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;

constexpr std::int64_t kChannels = 8;
constexpr std::int64_t kClasses = 5;

Type image_type() { return {ElementType::F32, Dims{input_symbol("x", 0), kChannels, 6, 6}}; }

/// Adds named nodes, and seeded weights.
struct Network {
  Graph graph;
  unsigned seed = 0;

  Value* node(const std::string& name, std::string_view type, std::vector<Value*> inputs,
              Attributes attributes = {}) {
    const Operator op = Registry::builtin().make(type, std::move(attributes));
    Value* result = graph.add_node({op, std::move(inputs), 1, {name}}).output();
    result->origin.tensor = name + "_out";
    return result;
  }
  Value* weights(Extents shape, double low = -0.3, double high = 0.3) {
    return graph.add_constant(random_tensor(std::move(shape), ++seed, low, high));
  }
  Value* number(float value) { return graph.add_constant(Tensor::scalar(value)); }
  Value* conv(const std::string& name, Value* x, std::int64_t size, std::int64_t out = kChannels) {
    return node(name, "Conv", {x, weights({out, kChannels, size, size}), weights({out})});
  }
  Value* norm(Value* x) {
    return node("norm", "BatchNormalization",
                {x, weights({kChannels}, 1, 2), weights({kChannels}), weights({kChannels}),
                 weights({kChannels}, 1, 2)});
  }

  /// Each rewrite under test applies in one place, with other layers before and after it.
  Value* layers(Value* x) {
    x = node("tanh", "Tanh", {conv("stem", x, 1)});
    x = node("pad", "Pad", {x, graph.add_constant(integers({0, 0, 1, 1, 0, 0, 1, 1}))});
    x = node("sin", "Sin", {conv("padded", x, 3)});
    x = norm(conv("normed", x, 1));
    x = node("cos", "Cos", {x});
    Value* erf = node("erf", "Erf", {node("div", "Div", {x, number(std::sqrt(2.0F))})});
    x = node("half", "Mul",
             {node("mul", "Mul", {x, node("add", "Add", {erf, number(1)})}), number(0.5F)});
    return node("softmax", "Softmax", {conv("head", x, 1, kClasses)});
  }
};

Model plain_model() {
  Network net;
  net.graph.add_output("y", net.layers(net.graph.add_input("x", image_type(), {}, {"batch"})));
  return {std::move(net.graph)};
}

/// The same layers, in the branch of an If that every sample takes.
Model branching_model() {
  Network net;
  Value* x = net.graph.add_input("x", image_type(), {}, {"batch"});
  Value* peak = net.node("peak", "ReduceMax", {x}, {{"keepdims", std::int64_t{0}}});
  NodeSpec choice{Registry::builtin().make("If", {}),
                  {net.node("greater", "Greater", {peak, net.number(0)}), x},
                  1,
                  {"if"}};
  for (const bool is_taken : {true, false}) {
    Network branch{Graph(Graph::Role::Body)};
    Value* input = branch.graph.add_input("x", image_type());
    branch.graph.add_output(
        "result", is_taken ? branch.layers(input) : branch.conv("other", input, 1, kClasses));
    choice.bodies.push_back(std::move(branch.graph));
  }
  net.graph.add_output("y", net.graph.add_node(std::move(choice)).output());
  return {std::move(net.graph)};
}

void forget_bias(Graph& graph, Node& node) {
  graph.set_input(node, 2, graph.add_constant(Tensor::zeros(ElementType::F32, {kChannels})));
}

void pad_one_side(Graph& graph, Node& node) {
  Conv conv = *node.op().as<Conv>();
  conv.window.pads = {2, 2, 0, 0};
  replace_operator(graph, node, conv);
}

void take_gelu_for_swish(Graph& graph, Node& node) {
  replace_operator(graph, node, Registry::builtin().make("Swish", {}));
}

void drop_epilogue(Graph& graph, Node& node) {
  FusedConv layer = *node.op().as<FusedConv>();
  layer.epilogue = {};
  replace_operator(graph, node, layer);
}

/// What a build of Ingot gets wrong.
struct Faults {
  PassWrapper passes;
  std::vector<KernelEntry> kernels = kernel_table();

  JobContext context() const {
    return {.threads = 1, .kernel_table = &kernels, .pass_wrapper = passes};
  }

  /// Optimizes the folder's model.onnx, and verifies the result.
  VerifyOutcome verify(const fs::path& folder, VerifyRequest request) const {
    request.original = folder / "model.onnx";
    if (request.model.empty()) request.model = folder / "model.ingot";
    optimize_command({{request.original, request.model}, /*no_check=*/true}, context());
    return verify_command(request, context());
  }
};

Names names_in(const Blame& blame) {
  Names names;
  for (const BlamedNode& node : blame.nodes) names.push_back(node.name);
  return names;
}

/// Also checks that the reproducer holds the blamed nodes alone, and fails by the fault alone.
Blame blame_of(const Model& model, const Faults& faults, const std::string& file = "model.ingot") {
  const ScratchFolder folder;
  const fs::path small = folder / "small";
  write_onnx(model, folder / "model.onnx");
  const VerifyOutcome result = faults.verify(
      folder.path(), {.model = folder / file, .diagnosis = {.blame = true, .reproducer = small}});
  EXPECT_FALSE(result.passed());
  const Blame blame = result.diagnosis.blame.value();
  SCOPED_TRACE(join(blame.findings, "\n"));
  EXPECT_FALSE(blame.is_rounding);
  EXPECT_EQ(blame.reproducer.value_or(Reproducer()).folder, small);
  EXPECT_EQ(count_nodes(open_model(small / "model.onnx", {}).graph), blame.nodes.size());
  const VerifyRequest again{.model = folder / file, .data = {small}};
  EXPECT_FALSE(faults.verify(small, again).passed());
  EXPECT_TRUE(Faults().verify(small, again).passed());
  EXPECT_TRUE(verify_model({.model = small / "model.onnx", .data = {small}}, {}).passed());
  return blame;
}

TEST(Blame, NamesTheRewriteAndItsNodes) {
  struct Case {
    std::string_view pass;
    Spoiler spoil;
    Names nodes;
  };
  const std::vector<Case> cases = {
      {"fold-batchnorm", forget_bias, {"normed", "norm"}},
      {"fold-pads", pad_one_side, {"pad", "padded"}},
      {"activations", take_gelu_for_swish, {"div", "erf", "add", "mul", "half"}},
      {"fuse-epilogues", drop_epilogue, {"stem", "tanh"}},
  };
  for (const auto make_model : {plain_model, branching_model}) {
    for (const auto& [pass, spoil, nodes] : cases) {
      SCOPED_TRACE(pass);
      const Blame blame = blame_of(make_model(), {wrapper_with_fault(pass, spoil)});
      EXPECT_EQ(blame.cause, Cause::Rewrite);
      EXPECT_EQ(blame.name, pass);
      EXPECT_EQ(names_in(blame), nodes);
    }
  }
}

TEST(Blame, NamesTheRewriteBehindAnOnnxFile) {
  const Blame blame =
      blame_of(plain_model(), {wrapper_with_fault("fold-pads", pad_one_side)}, "out.onnx");
  EXPECT_EQ(blame.name, "fold-pads");
  EXPECT_EQ(names_in(blame), (Names{"pad", "padded"}));
}

TEST(Blame, KeepsTheDynamicSizeThatAFaultNeeds) {
  const auto if_dynamic = [](Graph& graph, Node& node) {
    if (!node.output()->type.extents()) forget_bias(graph, node);
  };
  const Blame blame = blame_of(plain_model(), {wrapper_with_fault("fold-batchnorm", if_dynamic)});
  EXPECT_EQ(names_in(blame), (Names{"normed", "norm"}));
}

/// The name of the real kernel that was last made to compute wrongly.
std::string spoiled_kernel;

std::unique_ptr<Kernel> spoil_any(const KernelRequest& request) {
  std::unique_ptr<Kernel> kernel = WrongTailKernel::prepare(request);
  if (kernel) spoiled_kernel = kernel->name();
  return kernel;
}

std::unique_ptr<Kernel> spoil_head(const KernelRequest& request) {
  return std::ranges::count(request.output_shape(), kClasses) > 0 ? spoil_any(request) : nullptr;
}

TEST(Blame, NamesTheKernelAndItsNode) {
  for (const auto make_model : {plain_model, branching_model}) {
    for (const auto& [table, node] :
         {std::pair(table_with_fault("Softmax", spoil_any), "softmax"),
          std::pair(table_with_fault("FusedConv", spoil_head), "head")}) {
      SCOPED_TRACE(node);
      const Blame blame = blame_of(make_model(), {.kernels = table});
      EXPECT_EQ(blame.cause, Cause::Kernel);
      EXPECT_EQ(blame.name, spoiled_kernel);
      EXPECT_EQ(names_in(blame), Names{node});
    }
  }
}

TEST(Blame, NamesTheKernelThatAnOnnxFileRunsOn) {
  const Blame blame =
      blame_of(plain_model(), {.kernels = table_with_fault("Softmax", spoil_any)}, "out.onnx");
  EXPECT_EQ(blame.name, spoiled_kernel);
  EXPECT_EQ(names_in(blame), Names{"softmax"});
}

TEST(Blame, SparesAWrongKernelWhoseErrorNeverArrives) {
  Network net;
  Value* x = net.graph.add_input("x", image_type(), {}, {"batch"});
  // Every share is positive, however wrong, and the wrong one stands out more than the layer's.
  net.graph.add_output("sign", net.node("sign", "Sign", {net.node("softmax", "Softmax", {x})}));
  net.graph.add_output("y", net.conv("head", net.node("sinh", "Sinh", {x}), 1, kClasses));
  Faults faults{.kernels = table_with_fault("FusedConv", spoil_head)};
  faults.kernels.insert(faults.kernels.begin(), table_with_fault("Softmax").front());
  EXPECT_EQ(names_in(blame_of({std::move(net.graph)}, faults)), Names{"head"});
}

/// Computes Gelu, but is written as another operator.
struct MisspelledGelu : Gelu {
  static constexpr std::string_view kName = "Atan";

  static void fields(auto& /*self*/, auto& /*visit*/) {}
  static std::optional<Activation> activation(const Operands& /*in*/) { return std::nullopt; }
};

TEST(Blame, TellsAFileFromTheGraphThatWasWritten) {
  const auto misspell = [](Graph& graph, Node& node) {
    replace_operator(graph, node, MisspelledGelu{});
  };
  const Blame blame = blame_of(plain_model(), {wrapper_with_fault("activations", misspell)});
  EXPECT_EQ(blame.cause, Cause::Writer);
  EXPECT_EQ(names_in(blame), (Names{"div", "erf", "add", "mul", "half"}));
}

TEST(Blame, SparesThisBuildForTheFaultOfAnother) {
  const ScratchFolder folder;
  write_onnx(plain_model(), folder / "model.onnx");
  Faults{wrapper_with_fault("fold-batchnorm", forget_bias)}.verify(folder.path(), {});
  const Blame blame = *verify_command({.original = folder / "model.onnx",
                                       .model = folder / "model.ingot",
                                       .diagnosis = {.blame = true}},
                                      {.threads = 1})
                           .diagnosis.blame;
  EXPECT_EQ(blame.cause, Cause::OtherModel);
  EXPECT_EQ(blame.name, "normed");
  EXPECT_FALSE(blame.reproducer);
}

TEST(Blame, FollowsAFailedCheckOfOptimize) {
  const ScratchFolder folder;
  write_onnx(plain_model(), folder / "model.onnx");
  for (const auto& [faults, cause, nodes] :
       {std::tuple(Faults{wrapper_with_fault("fold-pads", pad_one_side)}, Cause::Rewrite,
                   Names{"pad", "padded"}),
        std::tuple(Faults{.kernels = table_with_fault("Softmax")}, Cause::Kernel,
                   Names{"softmax"})}) {
    const OptimizeOutcome result =
        optimize_command({{folder / "model.onnx", folder / "model.ingot"}}, faults.context());
    ASSERT_TRUE(result.blame);
    EXPECT_EQ(result.blame->cause, cause);
    EXPECT_EQ(names_in(*result.blame), nodes);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  }
}

}  // namespace
}  // namespace ingot::test

// The comparison with which `optimize` ends, given candidates that no pass would make.
#include "pipeline/check/check.h"

#include "exporter/onnx/onnx_writer.h"
#include "ir/convert.h"
#include "pipeline/optimize.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

/// A model of one input x.
struct Sketch {
  Graph graph;
  Value* x = graph.add_input("x", {ElementType::F32, to_dims({8, 64})});

  Value* op(std::string_view type, std::vector<Value*> inputs, Attributes attributes = {}) {
    return graph.add(Registry::builtin().make(type, std::move(attributes)), std::move(inputs));
  }
  Value* with(std::string_view type, Value* value, float number) {
    const Tensor scalar = convert(Tensor::scalar(number), value->type.element);
    return op(type, {value, graph.add_constant(scalar)});
  }
  Value* cast(Value* value, ElementType type) {
    return op("Cast", {value}, {{"to", static_cast<std::int64_t>(type)}});
  }
  /// Zero, apart from rounding.
  Value* residue() { return op("Sub", {with("Div", with("Mul", x, 7), 7), x}); }
  Value* zero() { return op("Sub", {with("Mul", x, 1), x}); }
};

using Formula = Value* (*)(Sketch&);

struct Pair {
  const char* name;
  Formula original;
  Formula candidate;
};

Model model_of(Formula formula) {
  Sketch sketch;
  sketch.graph.add_output("y", formula(sketch));
  return {std::move(sketch.graph)};
}

CheckStatus status_of(const Pair& pair) {
  return check_against_original(model_of(pair.original), model_of(pair.candidate), {},
                                {.threads = 1})
      .status;
}

Value* arg_max(Sketch& s, Value* scores) { return s.op("ArgMax", {scores}, {{"axis", 1}}); }

Value* requantized(Sketch& s, float scale) {
  Value* step = s.graph.add_constant(Tensor::scalar(0.01F));
  return s.op("DequantizeLinear", {s.with("QuantizeLinear", s.x, scale), step});
}

TEST(Check, CatchesWrongRewrites) {
  const std::vector<Pair> pairs = {
      {"a scale across Relu", [](Sketch& s) { return s.with("Mul", s.op("Relu", {s.x}), -2); },
       [](Sketch& s) { return s.op("Relu", {s.with("Mul", s.x, -2)}); }},
      {"half a percent", [](Sketch& s) { return s.with("Mul", s.x, 3); },
       [](Sketch& s) { return s.with("Mul", s.x, 3.015F); }},
      {"another axis", [](Sketch& s) { return s.op("Softmax", {s.x}); },
       [](Sketch& s) { return s.op("Softmax", {s.x}, {{"axis", 0}}); }},
      {"other labels", [](Sketch& s) { return arg_max(s, s.x); },
       [](Sketch& s) { return arg_max(s, s.op("Abs", {s.x})); }},
      {"another rounding", [](Sketch& s) { return s.op("Floor", {s.with("Mul", s.x, 9)}); },
       [](Sketch& s) { return s.op("Round", {s.with("Mul", s.x, 9)}); }},
      {"another shape", [](Sketch& s) { return s.op("Relu", {s.x}); },
       [](Sketch& s) { return s.op("Transpose", {s.op("Relu", {s.x})}); }},
      {"new NaN", [](Sketch& s) { return s.op("Abs", {s.x}); },
       [](Sketch& s) { return s.with("Pow", s.op("Sqrt", {s.x}), 2); }},
      {"many steps", [](Sketch& s) { return requantized(s, 0.01F); },
       [](Sketch& s) { return requantized(s, 0.011F); }},
  };
  for (const Pair& pair : pairs) EXPECT_EQ(status_of(pair), CheckStatus::Failed) << pair.name;
}

TEST(Check, AcceptsWhatRoundingExplains) {
  const std::vector<Pair> pairs = {
      {"ties", [](Sketch& s) { return arg_max(s, s.zero()); },
       [](Sketch& s) { return arg_max(s, s.residue()); }},
      {"a threshold", [](Sketch& s) { return s.with("Greater", s.zero(), 0); },
       [](Sketch& s) { return s.with("Greater", s.residue(), 0); }},
      {"a count", [](Sketch& s) { return s.op("NonZero", {s.zero()}); },
       [](Sketch& s) { return s.op("NonZero", {s.residue()}); }},
      {"cancellation", [](Sketch& s) { return s.with("Sub", s.with("Add", s.x, 1e5F), 1e5F); },
       [](Sketch& s) { return s.x; }},
      {"a step", [](Sketch& s) { return requantized(s, 0.01F); },
       [](Sketch& s) { return requantized(s, 0.010002F); }},
      {"overflow in f16",
       [](Sketch& s) {
         Value* huge = s.with("Mul", s.with("Mul", s.cast(s.x, ElementType::F16), 1024), 1024);
         return s.cast(s.with("Div", huge, 1024), ElementType::F32);
       },
       [](Sketch& s) { return s.with("Mul", s.x, 1024); }},
  };
  for (const Pair& pair : pairs) EXPECT_EQ(status_of(pair), CheckStatus::Passed) << pair.name;
}

TEST(Check, KeepsAWrongResultFromBeingWritten) {
  const ScratchFolder folder;
  write_onnx(model_of([](Sketch& s) { return s.op("Relu", {s.x}); }), folder / "relu.onnx");
  for (const char* output : {"out.ingot", "out.onnx"}) {
    const CompileRequest request{folder / "relu.onnx", folder / output};
    const JobContext context{.threads = 1};
    Compilation compilation(request, {}, context);
    compilation.specialize();
    compilation.keep_original();
    compilation.simplify();
    Graph& graph = compilation.model().graph;
    graph.set_output(0, graph.inputs()[0].value);
    const OptimizeResult result = compilation.write().result;
    EXPECT_FALSE(result.is_written());
    ASSERT_EQ(result.check.findings.size(), 1U);
    EXPECT_NE(result.check.findings[0].find("output 'y': off by up to"), std::string::npos);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  }
}

}  // namespace
}  // namespace ingot::test

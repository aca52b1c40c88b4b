// ONNX's own cases, at ONNX's tolerances: on the reference kernels, on the runtime as imported, and
// after optimizing, saving and loading, as .ingot and as ONNX.
#include "exporter/ingot_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "importer/onnx/importer.h"
#include "ir/interpreter.h"
#include "passes/specialize.h"
#include "passes/stages.h"
#include "runtime/format/loader.h"
#include "runtime/session.h"
#include "tests/conformance/inference_check.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

/// The inverse DFT's stored outputs hold rounding noise of 2e-7 where the exact result is 0, so
/// ONNX allows its own reference more there.
Tolerance onnx_tolerance(const fs::path& folder) {
  const bool noisy = folder.filename().string().starts_with("test_dft_inverse");
  return {.relative = 1e-3, .absolute = noisy ? 1e-6 : 1e-7};
}

/// The only reasons for which a case may be refused.
constexpr std::array kRefusals{
    "string tensors are not supported",
    "the operator 'ai.onnx.ml.",
    "the operator 'ai.onnx.preview.training.",
    "the operator 'ImageDecoder'",
    "the operator 'TfIdfVectorizer'",
    "training mode",
    // MaxUnpool, in a case whose indices contradict the specification.
    "is outside its window",
};

/// Their stored outputs come from NumPy's generator, so only types and shapes can match.
constexpr std::array kRandomCases{"test_bernoulli"};

/// Their stored outputs divide by the output's size before it is rounded. The specification's text,
/// PyTorch and ONNX Runtime divide by the size that it has; tests/cli/test_special_cases.py has
/// both.
constexpr std::array kContradictoryCases{"test_resize_downsample_scales_cubic_align_corners",
                                         "test_resize_downsample_scales_linear_align_corners"};

std::vector<fs::path> onnx_cases() {
  std::vector<fs::path> all;
  for (const char* group : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
    std::ranges::move(case_folders(onnx_cases_folder() / group), std::back_inserter(all));
  }
  return all;
}

bool is_random(const fs::path& folder) {
  const std::string name = folder.filename();
  return std::ranges::any_of(kRandomCases,
                             [&](const char* start) { return name.starts_with(start); });
}

Session session_for(Model model) {
  return Session(std::make_shared<const Program>(std::move(model)), {.threads = 1});
}

Model optimized_and_reloaded(const Model& model) {
  Model copy{model.graph.clone(), model.metadata};
  specialize(copy.graph, {});
  simplify(copy.graph);
  fuse(copy.graph);
  return load_ingot(to_ingot_bytes(copy));
}

Model simplified_and_exported(const Model& model) {
  Model copy{model.graph.clone(), model.metadata};
  specialize(copy.graph, {});
  simplify(copy.graph, {{"widen-half"}});
  const ScratchFolder folder;
  write_onnx(copy, folder / "model.onnx");
  return import_onnx(folder / "model.onnx");
}

void check_case(const fs::path& folder) {
  const Model model = import_onnx(folder / "model.onnx");
  const std::vector<DataSet> sets = read_data_sets(folder, model.graph);
  ASSERT_FALSE(sets.empty());
  Session direct = session_for({model.graph.clone()});
  Session optimized = session_for(optimized_and_reloaded(model));
  Session exported = session_for(simplified_and_exported(model));
  for (const DataSet& set : sets) {
    const auto check = [&](const char* path, const std::vector<Datum>& outputs) {
      ASSERT_EQ(outputs.size(), set.outputs.size());
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (is_random(folder)) {
          EXPECT_EQ(to_string(outputs[i]), to_string(set.outputs[i])) << path;
        } else {
          EXPECT_TRUE(is_close(outputs[i], set.outputs[i], onnx_tolerance(folder)))
              << path << ", output " << i;
        }
      }
    };
    check("reference", interpret(model.graph, in_input_order(set.inputs, model.graph)));
    check("direct", direct.run(set.inputs));
    check("optimized", optimized.run(set.inputs));
    check("exported", exported.run(set.inputs));
    EXPECT_TRUE(inference_is_sound(model.graph, set));
  }
}

class OnnxCase : public testing::TestWithParam<fs::path> {};

TEST_P(OnnxCase, PassesOrIsRefused) {
  if (std::ranges::count(kContradictoryCases, GetParam().filename().string()) > 0) {
    GTEST_SKIP() << "it contradicts the specification";
  }
  try {
    check_case(GetParam());
  } catch (const Error& error) {
    const std::string message = error.what();
    const auto is_given = [&](const char* reason) {
      return message.find(reason) != std::string::npos;
    };
    if (error.kind() != ErrorKind::Unsupported || std::ranges::none_of(kRefusals, is_given)) throw;
    GTEST_SKIP() << message;
  }
  if (is_random(GetParam())) GTEST_SKIP() << "random by nature";
}

INSTANTIATE_TEST_SUITE_P(All, OnnxCase, testing::ValuesIn(onnx_cases()), [](const auto& parameter) {
  return parameter.param.filename().string() + "_" + std::to_string(parameter.index);
});

TEST(OnnxCases, AllAreFound) { EXPECT_EQ(onnx_cases().size(), 1905U); }

}  // namespace
}  // namespace ingot::test

// ONNX's own cases, on the importer, the shape rules and the reference kernels.
#include "importer/onnx/importer.h"
#include "ir/interpreter.h"
#include "tests/conformance/inference_check.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

constexpr Tolerance kOnnxTolerance{.relative = 1e-3, .absolute = 1e-7};

std::vector<std::filesystem::path> onnx_cases() {
  std::vector<std::filesystem::path> all;
  for (const char* group : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
    std::ranges::move(case_folders(onnx_cases_folder() / group), std::back_inserter(all));
  }
  return all;
}

class OnnxCase : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(OnnxCase, Reference) {
  try {
    const Model model = import_onnx(GetParam() / "model.onnx");
    const std::vector<DataSet> sets = read_data_sets(GetParam(), model.graph);
    ASSERT_FALSE(sets.empty());
    for (const DataSet& set : sets) {
      const std::vector<Datum> outputs =
          interpret(model.graph, in_input_order(set.inputs, model.graph));
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        EXPECT_TRUE(is_close(outputs[i], set.outputs[i], kOnnxTolerance)) << "output " << i;
      }
      EXPECT_TRUE(inference_is_sound(model.graph, set));
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    GTEST_SKIP() << error.what();
  }
}

INSTANTIATE_TEST_SUITE_P(All, OnnxCase, testing::ValuesIn(onnx_cases()), [](const auto& parameter) {
  return parameter.param.filename().string() + "_" + std::to_string(parameter.index);
});

}  // namespace
}  // namespace ingot::test

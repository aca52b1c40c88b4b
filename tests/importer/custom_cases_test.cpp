// nGraph's models with custom operators, which are refused until those are registered.
#include "importer/onnx/importer.h"
#include "ir/custom_operator.h"
#include "ir/interpreter.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

/// Every output is the sum of the inputs that are present.
CustomOperator sum_named(const std::string& name) {
  const auto infer = [](const Attributes&, const Operands& in) {
    return Types(in.output_count(), in.like(0));
  };
  const auto evaluate = [](const Attributes&, Inputs in, Outputs out) {
    std::vector<float> sum(in[0].size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (in.has(i)) std::ranges::transform(sum, in[i].values<float>(), sum.begin(), std::plus());
    }
    for (std::size_t i = 0; i < out.size(); ++i) out.set(i, floats(in[0].shape(), sum));
  };
  return {name, infer, evaluate};
}

struct Case {
  std::string folder;
  std::vector<std::string> operators;
  std::vector<float> expected;  ///< Where every input is all ones.
};

TEST(CustomCases, RunOnceTheirOperatorsAreRegistered) {
  if (test_data_folder().empty()) GTEST_SKIP() << "needs INGOT_TEST_DATA";
  const std::vector<Case> cases{
      {"custom_operator", {"com.intel.ai.AddQ"}, {3, 4, 5, 6}},
      {"custom_operator_default_domain", {"com.intel.ai.AddQ"}, {3, 4, 5, 6}},
      {"missing_input",
       {"com.intel.ai.TestMissingInOut", "com.intel.ai.TestMissingIn"},
       {6, 6, 6, 6}},
      {"missing_op_domain", {"custom.op.CustomAdd"}, {2, 2, 2, 2}},
      {"override_op", {"FalseAdd"}, {2, 2, 2, 2}}};
  for (const auto& [folder, operators, expected] : cases) {
    const std::filesystem::path path = test_data_folder() / "ngraph" / folder / "model.onnx";
    EXPECT_TRUE(raises(ErrorKind::Unsupported, operators.front(), [&] { import_onnx(path); }));
    Registry registry = Registry::builtin();
    for (const std::string& name : operators) add_custom_operator(registry, sum_named(name));
    const Model model = import_onnx(path, {&registry});
    const std::vector<Datum> ones(2, floats({2, 2}, {1, 1, 1, 1}));
    EXPECT_TRUE(is_close(interpret(model.graph, ones)[0], floats({2, 2}, expected))) << folder;
  }
}

}  // namespace
}  // namespace ingot::test

// Weights too large for an ONNX file, with the limit lowered.
#include "base/staged_output.h"
#include "exporter/onnx/onnx_writer.h"
#include "importer/onnx/importer.h"
#include "ir/interpreter.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

TEST(ExternalData, HoldsTheLargeTensorsAndMovesWithItsModel) {
  const std::vector<Tensor> tensors{random_tensor({300}, 1), random_tensor({3}, 2),
                                    random_tensor({20, 20}, 3)};
  Model model;
  for (const Tensor& tensor : tensors) {
    Value* copy = model.graph.add(Registry::builtin().make("Identity", {}),
                                  {model.graph.add_constant(tensor)});
    model.graph.add_output(to_string(tensor), copy);
  }
  const ScratchFolder folder;
  const StagedOutput staged(folder / "big.onnx");
  write_onnx(model, staged.path(), {.max_inline_bytes = 2000});
  staged.commit();

  EXPECT_EQ(external_data_files(folder / "big.onnx"), std::vector{folder / "big.onnx.data"});
  EXPECT_EQ(fs::file_size(folder / "big.onnx.data"), 4096U + 1600U);
  const std::vector<Datum> outputs = interpret(import_onnx(folder / "big.onnx").graph, {});
  ASSERT_EQ(outputs.size(), tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) EXPECT_EQ(outputs[i].tensor(), tensors[i]);
}

}  // namespace
}  // namespace ingot::test

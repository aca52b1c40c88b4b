#include "exporter/onnx/onnx_writer.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Model with_weights(ElementType type, std::int64_t block_size) {
  Graph graph;
  const Extents scales = block_size > 0 ? Extents{2, 1} : Extents{};
  graph.add_output("y", graph.add(DequantizeLinear{.block_size = block_size},
                                  {graph.add_constant(Tensor::zeros(type, {2, 4})),
                                   graph.add_constant(Tensor::zeros(ElementType::F32, scales))}));
  return {std::move(graph)};
}

TEST(OnnxOpset, RisesForInt4AndForBlocksUnlessItIsGiven) {
  EXPECT_EQ(written_opset(with_weights(ElementType::I8, 0), {}), 17);
  EXPECT_EQ(written_opset(with_weights(ElementType::I8, 32), {}), 21);
  EXPECT_EQ(written_opset(with_weights(ElementType::I4, 0), {}), 21);
  EXPECT_EQ(written_opset(with_weights(ElementType::I4, 0), {.opset = 19}), 19);
}

}  // namespace
}  // namespace ingot::test

#include "base/stop.h"

#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/deform_conv.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/linear/det.h"
#include "ir/ops/linear/einsum.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/recurrent/recurrent.h"
#include "ir/ops/vision/grid_sample.h"
#include "ir/ops/vision/non_max_suppression.h"
#include "ir/ops/vision/roi_pool.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

using namespace std::chrono_literals;

Tensor zeros(Extents shape) { return Tensor::zeros(ElementType::F32, std::move(shape)); }

bool is_stopped_inside(const Operator& op, const std::vector<Tensor>& inputs) {
  const std::atomic<bool> cancelled = true;
  const StopScope scope({.cancelled = &cancelled});
  try {
    evaluate(op, inputs);
    return false;
  } catch (const Stopped&) {
    return true;
  }
}

TEST(StopScope, EndsReferenceKernelsWhoseWorkOutgrowsTheirTensors) {
  const Tensor line = zeros({1, 1, 1});
  const Tensor image = zeros({1, 1, 1, 1});
  const std::vector<std::pair<Operator, std::vector<Tensor>>> nodes{
      {Conv{}, {line, line}},
      {ConvTranspose{}, {line, line}},
      {DeformConv{}, {line, line, line}},
      {MaxPool{{.window = {.kernel_shape = {1}}}}, {line}},
      {MatMul{}, {line, line}},
      {Einsum{"abc,def->"}, {line, line}},
      {Det{}, {line}},
      {LRN{}, {line}},
      {RNN{}, {line, line, line}},
      {GridSample{}, {line, line}},
      {RoiAlign{}, {image, zeros({1, 4}), integers({0})}},
      {MaxRoiPool{{1, 1}}, {image, zeros({1, 5})}},
      {NonMaxSuppression{}, {zeros({1, 1, 4}), line, integers({1})}}};
  for (const auto& [op, inputs] : nodes) EXPECT_TRUE(is_stopped_inside(op, inputs)) << op.name();
  // So it was the kernels that looked.
  EXPECT_FALSE(is_stopped_inside(Relu{}, {line}));
}

TEST(TimeLimit, RoundsUpAndCannotOverflow) {
  EXPECT_EQ(time_limit_of(std::chrono::duration<double>(1.5)), 1500ms);
  EXPECT_EQ(time_limit_of(std::chrono::duration<double>(1e-20)), 1ns);
  EXPECT_EQ(time_limit_of(std::chrono::duration<double>(HUGE_VAL)), 100'000'000s);
}

}  // namespace
}  // namespace ingot::test

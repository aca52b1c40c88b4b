// Strides, dilations and windows that reach far beyond a small input.
#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/pool.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

constexpr std::int64_t kVast = 1 << 30;

TEST(VastWindows, PoolLikeTheReference) {
  const Tensor x = random_tensor({1, 16, 4, 9}, 1);
  const Window whole{AutoPad::SameUpper, {kVast, kVast}};
  EXPECT_TRUE(kernel_matches_reference({MaxPool{{.window = whole}}, {x}}, "vector"));
  const Window once{AutoPad::SameUpper, {3, 2}, {1, kVast}};
  EXPECT_TRUE(kernel_matches_reference({AveragePool{{.window = once}}, {x}}, "vector"));
}

TEST(VastWindows, ConvolveLikeTheReference) {
  const Conv strided{.window = {.strides = {1, 1, 1 << 24}, .pads = {2, 4, 1 << 25, 0, 0, 0}},
                     .group = 16};
  EXPECT_TRUE(kernel_matches_reference(
      {strided, {random_tensor({1, 16, 4, 9, 20}, 1), random_tensor({16, 1, 1, 3, 1}, 2)}}, ""));
  const ConvTranspose dilated{.window = {.auto_pad = AutoPad::SameUpper, .dilations = {kVast}}};
  EXPECT_TRUE(kernel_matches_reference(
      {dilated, {random_tensor({1, 16, 9}, 1), random_tensor({16, 16, 3}, 2)}}, ""));
}

}  // namespace
}  // namespace ingot::test

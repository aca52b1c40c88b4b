#include <limits>

#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/reduction/arg_extreme.h"
#include "ir/ops/reduction/cumulative.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/vision/roi_pool.h"
#include "ir/registry.h"
#include "ir/strided_copy.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Rows that are masked wholly or in part, or hold a NaN or +inf at either end.
Tensor awkward_rows(std::int64_t size) {
  Tensor x = random_tensor({7, size}, 3);
  const std::span<float> values = x.mutable_values<float>();
  std::fill_n(values.begin(), (2 * size) - 1, -kInfinity);
  values[2 * size] = values[(4 * size) - 1] = kNan;
  values[4 * size] = values[(6 * size) - 1] = kInfinity;
  return x;
}

TEST(ArgExtremeKernel, FindsTheFirstOfEqualsAndOfNans) {
  for (const Tensor& x : {random_tensor({3, 19, 70}, 1), awkward_rows(5), awkward_rows(131)}) {
    for (std::int64_t axis = -1; axis < x.rank() - 1; ++axis) {
      EXPECT_TRUE(kernel_matches_reference({ArgMax{.axis = axis}, {x}}, "vector")) << axis;
      EXPECT_TRUE(kernel_matches_reference({ArgMin{.axis = axis}, {x}}, "vector")) << axis;
    }
  }
}

TEST(LineKernels, RunningSumsAndNormsAlongEveryAxis) {
  for (const Tensor& x : {random_tensor({3, 11, 270}, 1), random_tensor({5, 1, 3}, 2, -1e30, 1e30),
                          Tensor::zeros(ElementType::F32, {2, 3}), awkward_rows(21)}) {
    for (std::int64_t axis = -1; axis < x.rank() - 1; ++axis) {
      for (const bool flag : {false, true}) {
        EXPECT_TRUE(kernel_matches_reference({LpNormalization{axis, flag ? 1 : 2}, {x}}, "vector"));
        EXPECT_TRUE(
            kernel_matches_reference({CumSum{flag, false}, {x, Tensor::scalar(axis)}}, "vector"));
        EXPECT_TRUE(
            kernel_matches_reference({CumSum{flag, true}, {x, Tensor::scalar(axis)}}, "vector"));
      }
    }
  }
}

TEST(RoiAlignKernel, AveragesRegionsThatMayBeReversedOrLeaveTheImage) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const RoiAlign op{.coordinate_transformation_mode = static_cast<RoiCoordinates>(seed % 2),
                      .output_height = 3,
                      .output_width = 2 + (seed % 4),
                      .sampling_ratio = seed % 3,
                      .spatial_scale = 0.5};
    const std::vector inputs{random_tensor({2, 1 + (3 * seed), 9, 11}, seed),
                             random_tensor({12, 4}, seed, -6, 28),
                             random_tensor({12}, seed, 0, 1, ElementType::I64)};
    EXPECT_TRUE(kernel_matches_reference({op, inputs, 3}, "vector")) << seed;
  }
}

TEST(ReduceKernel, FoldsEverySetOfAxes) {
  for (const std::string_view name : names_of(ReduceKind{})) {
    const Operator op = Registry::builtin().make(name, {{"noop_with_empty_axes", std::int64_t{1}}});
    for (const Extents& shape : {Extents{3, 2, 5, 21}, Extents{18, 1, 2, 1}}) {
      for (unsigned set = 0; set < 16; ++set) {
        Extents axes;
        for (unsigned axis = 0; axis < 4; ++axis) {
          if (((set >> axis) & 1U) != 0) axes.push_back(axis);
        }
        const Tensor x = random_tensor(shape, set, op.is<ReduceLogSum>() ? 0.1 : -2, 2);
        EXPECT_TRUE(kernel_matches_reference({op, {x, integers(axes)}}, "vector")) << name << set;
      }
    }
  }
}

TEST(ReduceKernel, StaysAccurateOnLongAxes) {
  const Tensor x = random_tensor({20011, 35}, 1, 1, 2);
  for (const Extents& axes : {Extents{0}, Extents{1}, Extents{0, 1}}) {
    EXPECT_TRUE(
        kernel_matches_reference({ReduceMean{}, {x, integers(axes)}, 1, 1, {2e-6, 0}}, "vector"));
  }
}

TEST(ReduceKernel, CarriesNanAndInfinities) {
  const Tensor x = awkward_rows(37);
  for (const std::string_view name : names_of(ReduceKind{})) {
    const Operator op = Registry::builtin().make(name, {});
    EXPECT_TRUE(kernel_matches_reference({op, {x, integers({1})}}, "vector")) << name;
    EXPECT_TRUE(kernel_matches_reference({op, {transposed(x, {1, 0}), integers({0})}}, "vector"))
        << name;
  }
}

void check_softmax(const Tensor& x, std::int64_t axis) {
  EXPECT_TRUE(kernel_matches_reference({Softmax{axis}, {x}, 1, 1, {1e-5, 1e-37}}, "vector"));
  EXPECT_TRUE(kernel_matches_reference({LogSoftmax{axis}, {x}, 1, 1, {1e-6, 1e-6}}, "vector"));
}

TEST(SoftmaxKernel, NormalizesAlongEveryAxis) {
  for (const Extents& shape : {Extents{1}, Extents{50257}, Extents{301, 2}, Extents{3, 17, 8},
                               Extents{2, 5, 19, 33}, Extents{1, 21, 1000}}) {
    for (std::int64_t axis = -std::ssize(shape); axis < 0; ++axis) {
      check_softmax(random_tensor(shape, 1, -4, 4), axis);
      check_softmax(random_tensor(shape, 2, 900, 1100), axis);
    }
  }
}

TEST(SoftmaxKernel, GivesNanWhereEverythingIsMasked) {
  for (const std::int64_t size : {3, 16, 37}) {
    check_softmax(awkward_rows(size), 1);
    check_softmax(transposed(awkward_rows(size), {1, 0}), 0);
  }
}

}  // namespace
}  // namespace ingot::test

#include "ir/convert.h"
#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

/// Runs shorter than a vector, ones with a tail, and enough work for two threads.
const std::vector<Extents> kShapes{{3, 6}, {1, 2, 1}, {2, 4, 3, 5}, {1, 6, 67}, {2, 4, 70, 71}};

TEST(NormalizationKernels, LayerAndRms) {
  for (const Extents& shape : kShapes) {
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      const Extents row(shape.begin() + axis, shape.end());
      const Tensor x = random_tensor(shape, 1, -2, 3);
      const Tensor scale = random_tensor(row, 2);
      const LayerNormalization layer{.axis = axis};
      EXPECT_TRUE(kernel_matches_reference({layer, {x, scale}}, "vector"));
      EXPECT_TRUE(
          kernel_matches_reference({layer, {x, scale, random_tensor(row, 3)}, 3, 3}, "vector"));
      EXPECT_TRUE(kernel_matches_reference({RMSNormalization{.axis = axis}, {x, scale}}, "vector"));
    }
  }
}

TEST(NormalizationKernels, LeaveAScaleThatVariesByRowToTheReference) {
  EXPECT_TRUE(kernel_matches_reference(
      {LayerNormalization{}, {random_tensor({4, 4}, 1), random_tensor({4, 1}, 2)}}, "reference"));
}

TEST(NormalizationKernels, TakeHalfFloats) {
  const auto half = [](const Extents& shape) {
    return random_tensor(shape, 1, -1, 1, ElementType::F16);
  };
  EXPECT_TRUE(kernel_matches_reference({.op = LayerNormalization{},
                                        .inputs = {half({3, 20}), half({20})},
                                        .tolerance = {2e-3, 1e-4}},
                                       "vector"));
}

TEST(NormalizationKernels, StayPreciseFarFromZero) {
  const Tensor one = floats({1}, {1});
  // A float near 1000 has steps of 6e-5, and so has the mean.
  EXPECT_TRUE(
      kernel_matches_reference({.op = InstanceNormalization{},
                                .inputs = {random_tensor({1, 1, 300, 300}, 1, 999, 1001), one, one},
                                .tolerance = {0, 1e-4}},
                               "vector"));
  const Tensor level = floats({1, 1, 77}, std::vector<float>(77, 12345.678F));
  EXPECT_TRUE(kernel_matches_reference({InstanceNormalization{}, {level, one, one}}, "vector"));
}

TEST(NormalizationKernels, ByChannel) {
  for (const Extents& shape : kShapes) {
    const Tensor x = random_tensor(shape, 1, -2, 3);
    const auto channels = [&](unsigned seed) { return random_tensor({shape[1]}, seed, 0.1, 2); };
    const std::vector<Tensor> three{x, channels(2), channels(3)};
    const std::vector<Tensor> five{x, channels(2), channels(3), channels(4), channels(5)};
    EXPECT_TRUE(kernel_matches_reference({InstanceNormalization{}, three}, "vector"));
    EXPECT_TRUE(kernel_matches_reference({GroupNormalization{.num_groups = 2}, three}, "vector"));
    EXPECT_TRUE(kernel_matches_reference({BatchNormalization{}, five}, "vector"));
    EXPECT_TRUE(kernel_matches_reference({BatchNormalization{.epsilon = 1}, five, 5}, "vector"));
    EXPECT_TRUE(
        kernel_matches_reference({BatchNormalization{.training_mode = true}, five}, "reference"));
  }
}

TEST(NormalizationKernels, RowQuantization) {
  using enum RowNormalization;
  unsigned seed = 0;
  for (const Extents& shape : kShapes) {
    for (const RowNormalization normalization : {None, Layer, Rms}) {
      for (const std::int64_t zero_point : {0, 117, 255}) {
        const FusedRowQuantization op{-1, {0.01F, zero_point}, ++seed % 2 == 0, normalization};
        const auto vector = [&](bool is_given, unsigned slot) {
          return is_given ? random_tensor({shape.back()}, slot, 1, 4) : Tensor();
        };
        const std::vector inputs{random_tensor(shape, seed, -2, 3), vector(seed % 4 < 2, 1),
                                 vector(seed % 5 < 2, 2), vector(normalization != None, 3),
                                 vector(normalization == Layer, 4)};
        const std::size_t outputs =
            op.normalized_output() + (normalization != None && seed % 7 < 4 ? 1 : 0);
        EXPECT_TRUE(kernel_matches_reference(
            {.op = op, .inputs = inputs, .output_count = outputs, .code_steps = 1}, "vector"));
      }
    }
    const FusedRowQuantization samples{1 - std::ssize(shape), {1e-20F, 60}, true};
    for (const Tensor& x : {random_tensor(shape, 1), Tensor::zeros(ElementType::F32, shape)}) {
      EXPECT_TRUE(kernel_matches_reference({samples, {x}, 1, 2, {1e-6, 0}, 1}, "vector"));
    }
  }
}

TEST(NormalizationKernels, RowQuantizationRefusesWhatDoesNotFit) {
  const Tensor x = random_tensor({2, 3}, 1);
  const auto refuses = [&](const FusedRowQuantization& op, const Tensor& factor,
                           std::string_view part) {
    return raises(ErrorKind::Invalid, part, [&] { evaluate(op, {x, factor}); });
  };
  EXPECT_TRUE(refuses({}, random_tensor({2}, 1), "a vector and the rows"));
  EXPECT_TRUE(refuses({.axis = -2}, random_tensor({3}, 1), "rows of one axis"));
  EXPECT_TRUE(refuses({.axis = 0}, {}, "from the end"));
  EXPECT_TRUE(refuses({.quantization = {0, 0}}, {}, "no valid u8"));
  EXPECT_TRUE(refuses({.dynamic = true}, {}, "1 outputs"));
  EXPECT_TRUE(refuses({.normalization = RowNormalization::Rms}, {}, "do not suit"));
}

TEST(NormalizationKernels, Lrn) {
  for (const Extents& shape : kShapes) {
    const Tensor x = random_tensor(shape, 1, -20, 20);
    for (const LRN& op : {LRN{.size = 5}, LRN{.size = 2, .alpha = 0.5F, .beta = 0.6F, .bias = 2}}) {
      EXPECT_TRUE(kernel_matches_reference({op, {x}}, "vector"));
    }
  }
  EXPECT_TRUE(kernel_matches_reference({LRN{.bias = 0}, {random_tensor({1, 3}, 1)}}, "reference"));
}

}  // namespace
}  // namespace ingot::test

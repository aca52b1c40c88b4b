#include <cmath>

#include "ir/graph.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/deform_conv.h"
#include "ir/ops/convolution/max_unpool.h"
#include "ir/ops/vision/grid_sample.h"
#include "ir/ops/vision/non_max_suppression.h"
#include "ir/ops/vision/resize.h"
#include "ir/ops/vision/roi_pool.h"
#include "ir/strided_copy.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

constexpr std::int64_t kBeyondDoubles = (std::int64_t{1} << 60) + 1;

Tensor line(const std::vector<float>& values) { return Tensor::vector(values); }
Tensor channel(const std::vector<float>& values) {
  return floats({1, 1, std::ssize(values)}, values);
}

testing::AssertionResult refuses(const Operator& op, const std::vector<Tensor>& inputs,
                                 std::string_view part) {
  return raises(ErrorKind::Invalid, part, [&] { evaluate(op, inputs); });
}

const Resize kFloorNearest{.coordinate_transformation_mode = CoordinateMode::Asymmetric,
                           .nearest_mode = NearestMode::Floor};

TEST(Resize, ConstantScalesKeepSizesSymbolic) {
  Graph graph;
  const Dim n = Dim::symbol("n");
  Value* x = graph.add_input("x", {ElementType::F32, Dims{n, n, n, n}});
  const Dims dims =
      *graph.add(Resize{}, {x, nullptr, graph.add_constant(line({1, 2, 0.5, 0.7}))})->type.shape;
  EXPECT_EQ(dims[0], n);
  EXPECT_EQ(dims[1], n * 2);
  EXPECT_EQ(dims[2], floor_divide(n, 2));
  EXPECT_TRUE(dims[3].is_unknown());
}

TEST(Resize, ARoundedScaleActsAsTheNumberThatItStandsFor) {
  const Tensor x = line({0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_EQ(evaluate(kFloorNearest, {x, {}, line({0.7})}).shape(), Extents{7});
  EXPECT_TRUE(is_close(evaluate(kFloorNearest, {x, {}, line({0.6})}), line({0, 1, 3, 5, 6, 8})));
}

TEST(Resize, NearestKeepsLargeIntegersExact) {
  EXPECT_EQ(evaluate(Resize{}, {integers({kBeyondDoubles}), {}, line({}), integers({2})}),
            integers({kBeyondDoubles, kBeyondDoubles}));
}

TEST(Resize, IntegersSaturateWhereACubicOvershoots) {
  const Resize cubic{.mode = Interpolation::Cubic,
                     .coordinate_transformation_mode = CoordinateMode::Asymmetric};
  // Halfway between two elements the weights are (-3, 19, 19, -3) / 32.
  EXPECT_EQ(evaluate(cubic, {Tensor::vector<std::uint8_t>({0, 0, 254, 254}), {}, line({2})}),
            Tensor::vector<std::uint8_t>({0, 0, 0, 127, 254, 255, 254, 254}));
}

TEST(Resize, PermutedDoesTheSameToTransposedData) {
  const Operator op = Resize{.mode = Interpolation::Linear};
  const Permutation order = to_channels_last(4);
  const Tensor x = random_tensor({1, 2, 3, 4}, 1);
  const Tensor scales = line({1, 1, 2, 1.5});
  EXPECT_TRUE(is_close(evaluate(*op.permuted(order), {transposed(x, order), {}, scales}),
                       transposed(evaluate(op, {x, {}, scales}), order)));
}

TEST(Resize, RefusesWhatHasNoMeaning) {
  const Tensor x = line({1, 2});
  EXPECT_TRUE(refuses(Resize{}, {x}, "needs scales or sizes"));
  EXPECT_TRUE(refuses(Resize{}, {x, {}, line({2}), integers({4})}, "has both"));
  EXPECT_TRUE(refuses(Resize{}, {x, {}, line({2, 2})}, "one element for each"));
  EXPECT_TRUE(refuses(Resize{}, {x, {}, line({NAN})}, "must be positive"));
  EXPECT_TRUE(refuses(Resize{}, {line({}), {}, {}, integers({2})}, "empty axis"));
  EXPECT_TRUE(refuses(Resize{.coordinate_transformation_mode = CoordinateMode::TfCropAndResize},
                      {x, {}, line({2})}, "region of interest"));
}

TEST(GridSample, CopesWithAnyCoordinate) {
  const Tensor grid = floats({1, 3, 1}, {INFINITY, -1e30, NAN});
  EXPECT_TRUE(is_close(evaluate(GridSample{}, {channel({1, 2}), grid}), channel({0, 0, NAN})));
  EXPECT_TRUE(
      is_close(evaluate(GridSample{.padding_mode = GridPadding::Border}, {channel({1, 2}), grid}),
               channel({2, 1, NAN})));
  const GridSample mirrored{Interpolation::Nearest, GridPadding::Reflection, true};
  const Tensor one = integers({kBeyondDoubles}).reshaped({1, 1, 1});
  EXPECT_EQ(evaluate(mirrored, {one, floats({1, 1, 1}, {5})}), one);
}

TEST(GridSample, TakesUpToEightSpatialAxes) {
  const auto sample = [](std::int64_t axes) {
    Extents grid(axes + 2, 1);
    grid.back() = axes;
    return evaluate(GridSample{},
                    {floats(Extents(axes + 2, 1), {7}), Tensor::zeros(ElementType::F32, grid)});
  };
  EXPECT_EQ(sample(8), floats(Extents(10, 1), {7}));
  EXPECT_TRUE(raises(ErrorKind::Unsupported, "the limit is 8", [&] { sample(9); }));
}

TEST(RoiPools, TheSamplingRatioIsLimited) {
  const auto pool = [](std::int64_t ratio) {
    return evaluate(RoiAlign{.sampling_ratio = ratio},
                    {floats({1, 1, 1, 1}, {7}), floats({1, 4}, {0, 0, 1, 1}), integers({0})});
  };
  EXPECT_TRUE(is_close(pool(256), floats({1, 1, 1, 1}, {7})));
  EXPECT_TRUE(raises(ErrorKind::Unsupported, "the limit is 256", [&] { pool(257); }));
}

TEST(RoiPools, MaxRoiPoolTakesTheLargestPixelOfEachBin) {
  const Tensor image = floats({1, 1, 2, 3}, {-1, -2, -3, -4, -5, -6});
  const Tensor regions = floats({2, 5}, {0, 0, 0, 4, 2, 0, 20, 20, 30, 30});
  EXPECT_TRUE(is_close(evaluate(MaxRoiPool{{2, 2}, 0.5}, {image, regions}),
                       floats({2, 1, 2, 2}, {-1, -2, -4, -5, 0, 0, 0, 0})));
}

TEST(RoiPools, RegionsAreChecked) {
  const Tensor image = floats({1, 1, 1, 1}, {1});
  EXPECT_TRUE(refuses(MaxRoiPool{{1, 1}}, {image, floats({1, 5}, {1, 0, 0, 0, 0})}, "image 1"));
  EXPECT_TRUE(
      refuses(RoiAlign{}, {image, floats({1, 4}, {0, 0, 1, 1}), integers({-1})}, "image -1"));
  EXPECT_TRUE(
      refuses(RoiAlign{}, {image, floats({1, 4}, {0, 0, NAN, 1}), integers({0})}, "reaches"));
  EXPECT_EQ(evaluate(RoiAlign{}, {image, floats({0, 4}, {}), integers({})}).shape(),
            (Extents{0, 1, 1, 1}));
}

TEST(NonMaxSuppression, SelectsNothingWithoutALimitAndSkipsNaN) {
  const Tensor boxes = floats({1, 3, 4}, {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5});
  const Tensor scores = channel({-2, NAN, -1});
  EXPECT_EQ(evaluate(NonMaxSuppression{}, {boxes, scores}).shape(), (Extents{0, 3}));
  EXPECT_EQ(evaluate(NonMaxSuppression{}, {boxes, scores, integers({INT64_MAX})}),
            integers({0, 0, 2, 0, 0, 0}).reshaped({2, 3}));
}

TEST(NonMaxSuppression, EachOfManyKeptBoxesSuppresses) {
  constexpr std::int64_t kPlaces = 37;
  std::vector<float> boxes;
  std::vector<float> scores;
  Extents kept;
  // A row of boxes, and then a worse one that lies nearly on each.
  for (std::int64_t i = 0; i < 2 * kPlaces; ++i) {
    const float left = static_cast<float>(2 * (i % kPlaces)) + (i < kPlaces ? 0 : 0.1F);
    boxes.insert(boxes.end(), {0, left, 1, left + 1});
    scores.push_back(-static_cast<float>(i));
    if (i < kPlaces) kept.insert(kept.end(), {0, 0, i});
  }
  EXPECT_EQ(evaluate(NonMaxSuppression{},
                     {floats({1, 2 * kPlaces, 4}, boxes), floats({1, 1, 2 * kPlaces}, scores),
                      integers({100}), floats({1}, {0.5F})}),
            Tensor::of({kPlaces, 3}, kept));
}

TEST(ConvTranspose, DerivedPaddingPutsTheOddElementOnTheRightSide) {
  // Without padding the result is 1, 2, 13, 20, 30.
  const std::vector inputs{channel({1, 10}), channel({1, 2, 3})};
  const auto with = [&](AutoPad pad, const Extents& output_shape) {
    return evaluate(
        ConvTranspose{.window = {.auto_pad = pad, .strides = {2}}, .output_shape = output_shape},
        inputs);
  };
  EXPECT_TRUE(is_close(with(AutoPad::SameUpper, {}), channel({1, 2, 13, 20})));
  EXPECT_TRUE(is_close(with(AutoPad::SameLower, {}), channel({2, 13, 20, 30})));
  EXPECT_TRUE(is_close(with(AutoPad::NotSet, {4}), channel({2, 13, 20, 30})));
  EXPECT_TRUE(is_close(with(AutoPad::NotSet, {6}), channel({1, 2, 13, 20, 30, 0})));
}

TEST(ConvTranspose, GroupsKeepTheirChannelsApart) {
  const ConvTranspose op{.group = 2};
  const Tensor x = floats({1, 2, 1}, {1, 10});
  const Tensor w = floats({2, 2, 1}, {1, 2, 3, 4});
  EXPECT_TRUE(
      is_close(evaluate(op, {x, w, line({1, 1, 2, 2})}), floats({1, 4, 1}, {2, 3, 32, 42})));
  const Types types{Type::of(x), Type::of(w)};
  EXPECT_EQ(op.multiply_adds(Operands({{&types.front()}, {&types.back()}}, 1)), 4);
  EXPECT_TRUE(refuses(ConvTranspose{.group = 3}, {x, w}, "3 groups"));
}

TEST(Col2Im, AddsIntegersExactly) {
  const Tensor columns = integers({1, kBeyondDoubles, 2, -3}).reshaped({1, 2, 2});
  EXPECT_EQ(evaluate(Col2Im{}, {columns, integers({3}), integers({2})}),
            integers({1, kBeyondDoubles + 2, -3}).reshaped({1, 1, 3}));
  EXPECT_TRUE(refuses(Col2Im{}, {columns, integers({4}), integers({2})}, "number of blocks"));
}

TEST(MaxUnpool, IndicesCountInTheGivenOutputShape) {
  const MaxUnpool op{{.kernel_shape = {2}, .strides = {2}}};
  const auto unpool = [&](std::int64_t second) {
    return evaluate(op, {floats({1, 2, 1}, {7, 8}), integers({1, second}).reshaped({1, 2, 1}),
                         integers({1, 2, 3})});
  };
  EXPECT_TRUE(is_close(unpool(3), floats({1, 2, 3}, {0, 7, 0, 8, 0, 0})));
  EXPECT_TRUE(raises(ErrorKind::Unsupported, "outside its window", [&] { unpool(2); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "outside the output", [&] { unpool(6); }));
}

TEST(DeformConv, InterpolatesAlongOneAxisWithZerosOutside) {
  const std::vector inputs{channel({2, 4, 8}), channel({10}), channel({0.5, INFINITY, 0.25})};
  EXPECT_TRUE(is_close(evaluate(DeformConv{}, inputs), channel({30, 0, 60})));
  EXPECT_TRUE(refuses(DeformConv{}, {inputs[0], inputs[1], channel({0})}, "must have the shape"));
}

}  // namespace
}  // namespace ingot::test

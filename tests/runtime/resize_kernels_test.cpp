#include <random>

#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/vision/grid_sample.h"
#include "ir/ops/vision/resize.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

class Draw {
 public:
  explicit Draw(unsigned seed) : generator_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(generator_);
  }
  Extents list(std::int64_t length, std::int64_t low, std::int64_t high) {
    Extents numbers(length);
    for (std::int64_t& number : numbers) number = between(low, high);
    return numbers;
  }
  template <NamedEnum T>
  T member() {
    return static_cast<T>(between(0, std::ssize(names_of(T{})) - 1));
  }

 private:
  std::mt19937 generator_;
};

KernelCase random_resize(unsigned seed, Interpolation mode, ElementType type) {
  Draw draw(seed);
  const Resize op{.mode = mode,
                  .coordinate_transformation_mode = draw.member<CoordinateMode>(),
                  .nearest_mode = draw.member<NearestMode>(),
                  .antialias = draw.between(0, 1) == 1,
                  .exclude_outside = draw.between(0, 1) == 1,
                  .extrapolation_value = 7};
  const std::int64_t rank = draw.between(1, 4);
  Extents shape = draw.list(rank, 1, 5);
  shape.back() = draw.between(1, 40);
  Extents sizes = shape;
  for (std::int64_t& size : sizes) {
    if (draw.between(0, 2) > 0) size = draw.between(1, 3 * size);
  }
  return {op,
          {random_tensor(shape, seed, 0, 10, type),
           random_tensor({2 * rank}, seed, -0.1, 1.1),
           {},
           integers(sizes)}};
}

TEST(ResizeKernel, FiltersMatchTheReference) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    const Interpolation mode = seed % 2 == 0 ? Interpolation::Linear : Interpolation::Cubic;
    EXPECT_TRUE(kernel_matches_reference(random_resize(seed, mode, ElementType::F32), "vector"))
        << seed;
  }
}

TEST(ResizeKernel, NearestMovesEveryByteWidth) {
  constexpr std::array kTypes{ElementType::U8, ElementType::F16, ElementType::F32,
                              ElementType::I64};
  for (unsigned seed = 0; seed < 80; ++seed) {
    const KernelCase test =
        random_resize(seed, Interpolation::Nearest, kTypes[seed % kTypes.size()]);
    EXPECT_TRUE(kernel_matches_reference(test, "vector")) << seed;
  }
}

TEST(ResizeKernel, ThreadsShareImagesOfEitherLayout) {
  for (const Interpolation mode : {Interpolation::Nearest, Interpolation::Linear}) {
    for (const Extents& axes : {Extents{2, 3}, Extents{1, 2}}) {
      const KernelCase test{Resize{.mode = mode, .axes = axes},
                            {random_tensor({3, 19, 17, 21}, 1), {}, floats({2}, {3, 2})}};
      EXPECT_TRUE(kernel_matches_reference(test, "vector"));
    }
  }
}

TEST(ResizeKernel, ARegionThatIsFedGivesTheRightResult) {
  const KernelCase test{Resize{.mode = Interpolation::Linear,
                               .coordinate_transformation_mode = CoordinateMode::TfCropAndResize},
                        {random_tensor({9}, 1), floats({2}, {0.25, 0.5}), {}, integers({5})},
                        2};
  EXPECT_TRUE(kernel_matches_reference(test, ""));
}

TEST(DeconvolutionKernel, MatchesTheReference) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    Draw draw(seed);
    const std::int64_t rank = draw.between(1, 3);
    ConvTranspose op{
        .window = {.auto_pad = seed % 3 == 0 ? draw.member<AutoPad>() : AutoPad::NotSet,
                   .strides = draw.list(rank, 1, 3),
                   .dilations = draw.list(rank, 1, 2),
                   .pads = draw.list(2 * rank, 0, 1)},
        .group = draw.between(1, 3)};
    for (const std::int64_t stride : op.window.strides) {
      op.output_padding.push_back(draw.between(0, stride - 1));
    }
    const std::int64_t channels = op.group * draw.between(1, 4);
    const std::int64_t maps = draw.between(1, 4);
    KernelCase test{
        op,
        {random_tensor(with_spatial(draw.between(1, 2), channels, draw.list(rank, 3, 5)), seed),
         random_tensor(with_spatial(channels, maps, draw.list(rank, 1, 3)), seed + 1)}};
    if (seed % 2 == 0) test.inputs.push_back(random_tensor({maps * op.group}, seed + 2));
    EXPECT_TRUE(kernel_matches_reference(test, "fast")) << seed;
    // Weights that are fed have no kernel but oneDNN, which may decline them.
    test.fed_inputs = test.inputs.size();
    EXPECT_TRUE(kernel_matches_reference(test, "")) << seed;
  }
}

TEST(DeconvolutionKernel, WindowsThatTileTheOutputAreOneProduct) {
  // The last two have several blocks of maps and of rows, with a short one at the end.
  const std::vector<std::pair<Extents, Extents>> shapes{{{2, 3, 7}, {3, 2, 3}},
                                                        {{1, 5, 1, 1}, {5, 1, 1, 1}},
                                                        {{1, 2, 3, 4, 5}, {2, 3, 2, 3, 1}},
                                                        {{2, 3, 19, 17}, {3, 70, 2, 2}},
                                                        {{1, 2, 3, 300}, {2, 17, 4, 4}}};
  for (const auto& [data, weights] : shapes) {
    KernelCase test{ConvTranspose{{.strides = spatial(weights)}},
                    {random_tensor(data, 1), random_tensor(weights, 2)}};
    if (data.size() == 4) test.inputs.push_back(random_tensor({weights[1]}, 3));
    EXPECT_TRUE(kernel_matches_reference(test, "onednn:sgemm"));
  }
}

TEST(DeconvolutionKernel, LeavesAnOutputFarBeyondTheLastWindowToThePhases) {
  const KernelCase test{ConvTranspose{.output_shape = {9}},
                        {random_tensor({1, 2, 3}, 1), random_tensor({2, 2, 2}, 2)}};
  EXPECT_TRUE(kernel_matches_reference(test, "+phases"));
}

TEST(GridSampleKernel, BlendsInsideAndOutsideTheImage) {
  for (const Extents& data : {Extents{2, 3, 5, 7}, Extents{2, 40, 1, 1}, Extents{2, 1, 9, 2}}) {
    Tensor grid = random_tensor({2, 15, 21, 2}, 2, -1.6, 1.6);
    std::ranges::copy(std::array{-1.0F, -1.0F, 1.0F, 1.0F, 1e30F, 0.0F, 0.0F, -1e30F},
                      grid.mutable_values<float>().begin());
    for (const GridPadding padding : {GridPadding::Zeros, GridPadding::Border}) {
      for (const bool aligned : {false, true}) {
        const GridSample op{.padding_mode = padding, .align_corners = aligned};
        EXPECT_TRUE(kernel_matches_reference({op, {random_tensor(data, 1), grid}, 2}, "vector"));
      }
    }
  }
}

}  // namespace
}  // namespace ingot::test

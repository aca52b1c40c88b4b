#include <complex>
#include <numbers>

#include "ir/convert.h"
#include "ir/ops/random/random.h"
#include "ir/ops/signal/fourier.h"
#include "ir/ops/signal/mel_weight_matrix.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

constexpr Tolerance kDoubles{.relative = 0, .absolute = 1e-11};

Tensor number(std::int64_t value) { return Tensor::scalar(value); }

/// The defining sum, for a signal [length, 2].
Tensor fourier_sum(const Tensor& signal) {
  const std::int64_t length = signal.shape()[0];
  const std::span<const double> x = signal.values<double>();
  std::vector<double> parts;
  for (std::int64_t k = 0; k < length; ++k) {
    std::complex<double> sum;
    for (std::int64_t n = 0; n < length; ++n) {
      sum += std::complex(x[2 * n], x[(2 * n) + 1]) *
             std::polar(1.0, -2 * std::numbers::pi * k * n / length);
    }
    parts.insert(parts.end(), {sum.real(), sum.imag()});
  }
  return Tensor::of(signal.shape(), parts);
}

TEST(DFT, MatchesItsDefinitionAtEveryLength) {
  for (std::int64_t length = 1; length <= 33; ++length) {
    const Tensor signal = random_tensor({length, 2}, length, -1, 1, ElementType::F64);
    const Tensor spectrum = fourier_sum(signal);
    EXPECT_TRUE(is_close(evaluate(DFT{}, {signal}), spectrum, kDoubles)) << length;
    EXPECT_TRUE(is_close(evaluate(DFT{.inverse = true}, {spectrum}), signal, kDoubles)) << length;
  }
}

TEST(DFT, TheOneSidedInverseRestoresEvenAndOddLengths) {
  for (const std::int64_t length : {6, 7}) {
    const Tensor signal = random_tensor({length, 2, 1}, 1, -1, 1, ElementType::F64);
    const Tensor half = evaluate(DFT{.onesided = true}, {signal, {}, number(0)});
    EXPECT_EQ(half.shape(), (Extents{4, 2, 2}));
    EXPECT_TRUE(
        is_close(evaluate(DFT{true, true}, {half, number(length), number(0)}), signal, kDoubles));
  }
}

TEST(DFT, CutsOrPadsTheSignal) {
  const Tensor signal = floats({3, 1}, {1, 2, 3});
  EXPECT_TRUE(is_close(evaluate(DFT{}, {signal, number(2)}), floats({2, 2}, {3, 0, -1, 0})));
  EXPECT_TRUE(
      is_close(evaluate(DFT{}, {signal, number(4)}), floats({4, 2}, {6, 0, -2, -2, 2, 0, -2, 2})));
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "at least 1", [&] { evaluate(DFT{}, {signal, number(0)}); }));
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "last axis", [&] { evaluate(DFT{}, {signal, {}, number(-1)}); }));
}

TEST(STFT, WindowsEachFrameOfASignalWithoutALastAxis) {
  const Tensor signal = floats({1, 5}, {1, 2, 3, 4, 5});
  EXPECT_TRUE(is_close(evaluate(STFT{}, {signal, number(2), floats({2}, {1, 10})}),
                       floats({1, 2, 2, 2}, {21, 0, -19, 0, 43, 0, -37, 0})));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "no frame",
                     [&] { evaluate(STFT{}, {signal, number(1), {}, number(6)}); }));
}

TEST(MelWeightMatrix, RefusesEdgesBeyondTheSpectrum) {
  EXPECT_TRUE(raises(ErrorKind::Invalid, "do not lie in the spectrum", [] {
    evaluate(MelWeightMatrix{},
             {number(4), number(16), number(8000), Tensor::scalar(0.0F), Tensor::scalar(8000.0F)});
  }));
}

constexpr std::int64_t kDraws = 4000;

/// The mean of the elements' powers.
double moment(const Tensor& tensor, int power = 1) {
  double sum = 0;
  for (const double value : to_vector<double>(tensor)) sum += std::pow(value, power);
  return sum / static_cast<double>(tensor.size());
}

TEST(Random, OnlyASeedRepeats) {
  const auto draw = [](std::optional<float> seed) {
    return evaluate(RandomUniform{.shape = {16}, .seed = seed}, {});
  };
  EXPECT_EQ(draw(1.5), draw(1.5));
  EXPECT_NE(draw(1.5), draw(1));
  EXPECT_NE(draw(std::nullopt), draw(std::nullopt));
}

TEST(Random, UniformStaysBelowItsUpperBoundInHalfPrecision) {
  const Tensor drawn =
      evaluate(RandomUniformLike{.seed = 1}, {Tensor::zeros(ElementType::BF16, {kDraws})});
  EXPECT_EQ(drawn.type(), ElementType::BF16);
  EXPECT_LT(std::ranges::max(to_vector<float>(drawn)), 1);
  EXPECT_NEAR(moment(drawn), 0.5, 0.03);
  EXPECT_NEAR(moment(evaluate(RandomUniform{{kDraws}, {2, 6}, ElementType::F64, 1}, {})), 4, 0.1);
}

TEST(Random, NormalHasItsMeanAndScale) {
  const Tensor like = Tensor::zeros(ElementType::I8, {kDraws});
  for (const Tensor& drawn : {evaluate(RandomNormal{{kDraws}, {3, 2}, ElementType::F32, 1}, {}),
                              evaluate(RandomNormalLike{{3, 2}, ElementType::F32, 2}, {like})}) {
    EXPECT_NEAR(moment(drawn), 3, 0.15);
    EXPECT_NEAR(moment(drawn, 2), 13, 1);
  }
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "cannot yield i8", [&] { evaluate(RandomNormalLike{}, {like}); }));
}

TEST(Random, BernoulliAndMultinomialFollowTheirProbabilities) {
  EXPECT_NEAR(moment(evaluate(Bernoulli{ElementType::Bool, 1},
                              {Tensor::vector(std::vector(kDraws, 0.2F))})),
              0.2, 0.03);
  const Tensor classes = evaluate(Multinomial{.sample_size = kDraws, .seed = 1},
                                  {floats({1, 3}, {1000, -INFINITY, 1000 + std::log(3.0F)})});
  EXPECT_EQ(std::ranges::count(classes.values<std::int32_t>(), 1), 0);
  EXPECT_NEAR(moment(classes), 1.5, 0.06);
  EXPECT_TRUE(raises(ErrorKind::Invalid, "no probabilities",
                     [] { evaluate(Multinomial{}, {floats({1, 1}, {NAN})}); }));
}

}  // namespace
}  // namespace ingot::test

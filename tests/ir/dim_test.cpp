#include "ir/dim.h"

#include <cmath>
#include <random>

#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

const Dim kN = Dim::symbol("n");
const Dim kM = Dim::symbol("m");

TEST(Dim, KnowsItsBounds) {
  EXPECT_TRUE((kN - kM).is_within(100, 100));
  EXPECT_TRUE(floor_divide(kN + kM, 2).is_within(100, 100));
  EXPECT_TRUE(minimum(kN * kM, 100).is_within(100, 100));
  EXPECT_FALSE((kN + 1).is_within(100, 100));
  EXPECT_FALSE((kN * -2).is_within(100, 100));
  EXPECT_FALSE(maximum(kN * kM, 3).is_within(100, 100));
  EXPECT_FALSE(Dim().is_within(100, 100));
}

TEST(Dim, EqualExpressionsCompareEqual) {
  EXPECT_TRUE((kN + 1) * (kN - 1) == (kN * kN) - 1);
  EXPECT_TRUE(floor_divide(kN * kM * 12, kM * 4) == kN * 3);
  EXPECT_TRUE(floor_divide((kN * 4) + 5, 4) == kN + 1);
  EXPECT_TRUE(broadcast(broadcast(kN, kM), kN) == broadcast(kM, kN));
  EXPECT_TRUE(minimum(kN + 2, kN) == kN);
  EXPECT_TRUE(maximum(kN, 0) == kN);
  EXPECT_EQ(to_string((kN * 2) - 1), "2*n-1");
}

TEST(Dim, AssumesNothingUncertain) {
  EXPECT_FALSE(Dim() == Dim());
  EXPECT_FALSE(kN == kM);
  EXPECT_FALSE(differ(kN, kM));
  EXPECT_FALSE(floor_divide(kN, 2) * 2 == kN);
  EXPECT_FALSE(minimum(kN, 512) == kN);
  EXPECT_FALSE(Dim::symbol("m*n") == kM * kN);
}

TEST(Dim, RefusesOverflowAndShapesThatDoNotBroadcast) {
  EXPECT_TRUE(raises(ErrorKind::Invalid, "overflows", [] { Dim(INT64_MAX) * 2; }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "[2, 3] and [4]", [] { broadcast(Dims{2, 3}, Dims{4}); }));
}

TEST(Dim, RandomExpressionsAgreeWithIntegerArithmetic) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::int64_t n = random() % 9;
    const std::int64_t m = random() % 9;
    const std::int64_t c = static_cast<std::int64_t>(random() % 11) - 5;
    std::vector<std::pair<Dim, std::int64_t>> pool{{kN, n}, {kM, m}, {c, c}, {3, 3}};
    for (int step = 0; step < 4; ++step) {
      const auto [a, x] = pool[random() % pool.size()];
      const auto [b, y] = pool[random() % pool.size()];
      std::vector<std::pair<Dim, std::int64_t>> results{{a + b, x + y},
                                                        {a - b, x - y},
                                                        {a * b, x * y},
                                                        {minimum(a, b), std::min(x, y)},
                                                        {maximum(a, b), std::max(x, y)}};
      if (y != 0) results.emplace_back(floor_divide(a, b), std::floor(double(x) / double(y)));
      pool.push_back(results[random() % results.size()]);
      const Dim value = pool.back().first.substitute({{"n", n}, {"m", m}});
      ASSERT_FALSE(differ(value, pool.back().second)) << to_string(pool.back().first);
    }
  }
}

}  // namespace
}  // namespace ingot::test

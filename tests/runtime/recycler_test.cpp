#include "runtime/recycler.h"

#include <gtest/gtest.h>

namespace ingot::test {
namespace {

Type floats_of(std::int64_t count) { return {ElementType::F32, Dims{count}}; }

TEST(Recycler, HandsOutMemoryAgainOnlyOnceNoOneHoldsIt) {
  Recycler recycler;
  Datum first = recycler.allocate(floats_of(100'000));
  const std::byte* const memory = first.tensor().data();
  recycler.end_run();
  Datum view = first.tensor().reshaped({100, 1000});
  first = {};
  const Datum second = recycler.allocate(floats_of(100'000));
  EXPECT_NE(second.tensor().data(), memory);
  view = {};
  EXPECT_NE(recycler.allocate(floats_of(120'000)).tensor().data(), memory);
  EXPECT_EQ(recycler.allocate(floats_of(105'000)).tensor().data(), memory);
}

TEST(Recycler, ATensorOutlivesIt) {
  Tensor kept = Recycler().allocate(floats_of(100'000)).tensor();
  std::ranges::fill(kept.mutable_values<float>(), 2.0F);
  EXPECT_EQ(std::ranges::count(kept.values<float>(), 2.0F), 100'000);
}

}  // namespace
}  // namespace ingot::test

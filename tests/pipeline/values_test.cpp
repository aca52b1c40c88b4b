#include "pipeline/options/values.h"

#include <limits>

#include "ir/convert.h"
#include "pipeline/bench.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Extents parse_extents(const std::string& text) { return OptionType<Extents>::read({text}); }
Tensor parse_value(const std::string& text) { return OptionType<Tensor>::read({text}); }

TEST(Values, ReadsWhatUsersType) {
  EXPECT_EQ(parse_extents("1x3x0"), (Extents{1, 3, 0}));
  EXPECT_EQ(parse_value("9007199254740993"), Tensor::scalar<std::int64_t>(9007199254740993));
  EXPECT_EQ(parse_value("1,-2.5"), Tensor::vector<double>({1, -2.5}));
  EXPECT_EQ(parse_value("true"), Tensor::scalar<std::int64_t>(1));
  for (const char* text : {"1x", "x1", "1x-3", "1,3", "99999999999999999999"}) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, "not a shape", [&] { parse_extents(text); })) << text;
  }
  for (const char* text : {",", "1,", "1 2", "one"}) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, "not a number", [&] { parse_value(text); })) << text;
  }
}

TEST(Values, TensorsSurviveAsText) {
  EXPECT_EQ(tensor_text(Tensor::of<std::int32_t>({2, 1}, {7, -8})), "i32 2x1 7,-8");
  const Tensor edges = floats({3}, {0.1F, -0.0F, std::numeric_limits<float>::infinity()});
  for (const Tensor& tensor : {edges, convert(edges, ElementType::F16), floats({0, 2}, {}),
                               Tensor::scalar(true), Tensor::scalar(UINT64_MAX)}) {
    EXPECT_EQ(parse_tensor(tensor_text(tensor)), tensor) << tensor_text(tensor);
  }
}

TEST(Latency, IsSummarizedByRank) {
  const Latency ten = summarize_times({10, 9, 8, 7, 6, 5, 4, 3, 2, 1});
  EXPECT_EQ(ten.min, 1);
  EXPECT_EQ(ten.median, 5.5);
  EXPECT_EQ(ten.p90, 9);
  EXPECT_EQ(summarize_times({3}).p90, 3);
}

}  // namespace
}  // namespace ingot::test

#include "tests/api/support.h"

namespace ingot::test {
namespace {

float total_after(rt::Stream& stream, const Floats& tokens) {
  float total = 0;
  stream.run({{"x", {{1, std::ssize(tokens)}, tokens}}}, {{"total", &total, 1}});
  return total;
}

TEST(Stream, KeepsRewindsAndResetsACache) {
  rt::Session session(load(cache_file()));
  rt::Stream stream = session.stream();
  EXPECT_EQ(total_after(stream, {1, 2, 4}), 7);
  EXPECT_EQ(total_after(stream, {8}), 15);
  stream.rewind(2);
  EXPECT_EQ(total_after(stream, {16}), 19);
  stream.reset();
  EXPECT_EQ(total_after(stream, {32}), 32);
}

TEST(Stream, RefusesWhatItCannotDo) {
  rt::Session session(load(cache_file()));
  rt::Stream stream = session.stream();
  const Floats one{1};
  EXPECT_TRUE(throws(INGOT_INVALID, "is a state",
                     [&] { stream.run({{"x", {{1, 1}, one}}}, {"present.0"}); }));
  EXPECT_TRUE(throws(INGOT_INVALID, "cannot rewind", [&] { stream.rewind(1); }));
  EXPECT_TRUE(failed(ingot_stream_reset(nullptr), INGOT_INVALID, "the stream"));
  rt::Session stateless(load(layer_file()));
  EXPECT_TRUE(throws(INGOT_INVALID, "has no state", [&] { stateless.stream(); }));
}

}  // namespace
}  // namespace ingot::test

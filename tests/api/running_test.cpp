// Sessions, through libingot_runtime.so.
#include <array>
#include <future>
#include <set>

#include "tests/api/support.h"

namespace ingot::test {
namespace {

using namespace std::chrono_literals;

/// The session outlives its model's handle.
struct Running : testing::Test {
  IngotStatus run(const IngotInput& given, IngotOutput& output) const {
    return ingot_session_run(session.handle(), &given, 1, &output, 1);
  }

  rt::Session session{load(layer_file()), 2};
  std::array<std::int64_t, 2> shape{1, 2};
  alignas(INGOT_ALIGNMENT) std::array<float, 4> memory{1, 1};
  IngotInput input{"x", {INGOT_F32, 2, shape.data(), memory.data(), 2 * sizeof(float)}};
};

TEST_F(Running, GivesTheNamedOutputsAtAnyShape) {
  const Floats x{1, 0, 1, 1};
  auto outputs = session.run({{"x", {{2, 2}, x}}}, {"sum", "product"});
  EXPECT_EQ(outputs[0].to_vector<float>(), (Floats{11, 20, 11, 21}));
  EXPECT_EQ(outputs[1].to_vector<float>(), (Floats{1, 2, 4, 6}));
  EXPECT_EQ(outputs[1].shape, (rt::Shape{2, 2}));
  EXPECT_THROW(outputs[1].values<std::int32_t>(), rt::Error);

  outputs = session.run({{"x", {{1, 2}, &x[1], 2}}, {"offset", {{2}, Floats{5, 5}}}});
  EXPECT_EQ(outputs[1].to_vector<float>(), (Floats{5, 6}));
  EXPECT_EQ(session.run({{"x", {{0, 2}, Floats{}}}})[0].shape, (rt::Shape{0, 2}));
}

TEST_F(Running, KeepsToTheMemoryLimitAndGivesBackWhatItFrees) {
  const Floats x(200'000, 1);
  const auto run_rows = [&](std::int64_t rows) {
    return session.run({{"x", {{rows, 2}, x.data(), static_cast<std::size_t>(rows) * 2}}});
  };
  rt::set_max_memory(700'000);
  EXPECT_TRUE(throws(INGOT_UNSUPPORTED, "needs 800.0 kB", [&] { run_rows(100'000); }));
  EXPECT_TRUE(throws(INGOT_UNSUPPORTED, "tensors hold", [&] { run_rows(50'000); }));
  for (int run = 0; run < 100; ++run) EXPECT_NO_THROW(run_rows(5'000));
  rt::set_max_memory(0);
  EXPECT_EQ(run_rows(100'000)[0].to_vector<float>().back(), 6);
}

TEST_F(Running, AnOutputMayBeTheNextInput) {
  IngotOutput output{"product"};
  ASSERT_EQ(run(input, output), INGOT_OK);
  ASSERT_EQ(run({"x", output.tensor}, output), INGOT_OK);
  EXPECT_EQ(rt::TensorView(output.tensor).to_vector<float>(), (Floats{22, 32}));
}

TEST_F(Running, WritesToTheCallersBufferEvenOverAnInput) {
  IngotOutput output{"product", memory.data(), sizeof memory};
  ASSERT_EQ(run(input, output), INGOT_OK);
  EXPECT_EQ(memory, (std::array<float, 4>{4, 6, 0, 0}));
  EXPECT_EQ(output.tensor.data, memory.data());
  EXPECT_EQ(output.tensor.bytes, 8);

  std::array<std::int32_t, 2> integers{};
  EXPECT_TRUE(throws(INGOT_INVALID, "wrong type", [&] {
    session.run({{"x", rt::TensorView(input.tensor)}}, {{"sum", integers.data(), integers.size()}});
  }));
}

TEST_F(Running, AResultThatDoesNotFitStaysInTheSession) {
  IngotOutput output{"product", &memory[3], sizeof(float)};
  EXPECT_TRUE(failed(run(input, output), INGOT_BUFFER_TOO_SMALL, "takes 8 bytes"));
  EXPECT_EQ(rt::TensorView(output.tensor).to_vector<float>(), (Floats{4, 6}));
  EXPECT_EQ(memory[3], 0);
}

TEST_F(Running, RefusesABadInputAndStaysUsable) {
  const std::array<std::int64_t, 2> turned{2, 1};
  const std::array<std::int64_t, 2> negative{-1, 2};
  const std::array<std::int64_t, 2> huge{INT64_MAX, 2};
  const void* data = memory.data();
  const std::vector<std::pair<IngotInput, const char*>> cases = {
      {{nullptr, input.tensor}, "name is null"},
      {{"z", input.tensor}, "no input 'z'"},
      {{"mode", input.tensor}, "--keep-input"},
      {{"x", {INGOT_I32, 2, shape.data(), data, 8}}, "must be f32"},
      {{"x", {99, 2, shape.data(), data, 8}}, "99 is not"},
      {{"x", {INGOT_F32, -1, shape.data(), data, 8}}, "rank is -1"},
      {{"x", {INGOT_F32, 2, nullptr, data, 8}}, "shape is null"},
      {{"x", {INGOT_F32, 2, turned.data(), data, 8}}, "but is f32[2, 1]"},
      {{"x", {INGOT_F32, 2, negative.data(), data, 8}}, "negative size"},
      {{"x", {INGOT_F32, 2, huge.data(), data, 8}}, "the input 'x'"},
      {{"x", {INGOT_F32, 2, shape.data(), data, 4}}, "takes 8 bytes"},
      {{"x", {INGOT_F32, 2, shape.data(), nullptr, 8}}, "data is null"},
      {{"x", {INGOT_F32, 2, shape.data(), static_cast<const char*>(data) + 1, 8}}, "not aligned"},
  };
  IngotOutput output{"product"};
  for (const auto& [given, message] : cases) {
    EXPECT_TRUE(failed(run(given, output), INGOT_INVALID, message));
  }
  const rt::Input x{"x", rt::TensorView(input.tensor)};
  EXPECT_TRUE(throws(INGOT_INVALID, "given twice", [&] { session.run({x, x}); }));
  EXPECT_TRUE(throws(INGOT_INVALID, "'x' is missing", [&] { session.run({}); }));
  EXPECT_EQ(session.run({x})[0].to_vector<float>(), (Floats{4, 6}));
}

TEST_F(Running, RefusesABadOutput) {
  const std::vector<std::pair<std::vector<IngotOutput>, const char*>> cases = {
      {{{"y"}}, "it has 'product', 'sum'"},
      {{{"sum", nullptr, 8}}, "is null"},
      {{{"sum", reinterpret_cast<char*>(memory.data()) + 1, 8}}, "not aligned"},
      {{{"sum", memory.data(), 8}, {"sum", &memory[2], 8}}, "two buffers"},
      {{{"sum", memory.data(), 8}, {"product", &memory[1], 8}}, "overlap"},
  };
  for (auto [outputs, message] : cases) {
    EXPECT_TRUE(
        failed(ingot_session_run(session.handle(), &input, 1, outputs.data(), outputs.size()),
               INGOT_INVALID, message));
  }
}

TEST(Sessions, RefuseASequenceButGiveTheOtherOutputs) {
  rt::Session session(load(sequence_file()));
  const Floats x{7};
  EXPECT_TRUE(throws(INGOT_UNSUPPORTED, "is a sequence", [&] { session.run({{"x", {{}, x}}}); }));
  EXPECT_EQ(session.run({{"x", {{}, x}}}, {"same"})[0].to_vector<float>(), x);
}

TEST(Sessions, RefuseABadThreadCount) {
  const rt::Model model = load(layer_file());
  EXPECT_TRUE(throws(INGOT_INVALID, "is -1", [&] { rt::Session(model, -1); }));
}

struct Stopping : testing::Test {
  std::int64_t loop(std::int64_t trips) {
    return *session.run({{"trips", {{}, &trips, 1}}})[0].values<std::int64_t>();
  }

  rt::Session session{load(loop_file()), 1};
};

TEST_F(Stopping, ATimeLimitAppliesToEachRun) {
  session.set_time_limit(5ms);
  EXPECT_TRUE(throws(INGOT_TIMED_OUT, "", [&] { loop(INT64_MAX); }));
  for (const auto limit : {0ms, std::chrono::milliseconds::max()}) {
    session.set_time_limit(limit);
    EXPECT_EQ(loop(3), 2);
  }
  EXPECT_TRUE(throws(INGOT_INVALID, "negative", [&] { session.set_time_limit(-1ms); }));
}

TEST_F(Stopping, OfTwoRunsAtOnceOneIsRefusedAndCancellingEndsTheOther) {
  const auto run_then_cancel = [&] {
    try {
      loop(INT64_MAX);
      return IngotStatus{INGOT_OK};
    } catch (const rt::Error& error) {
      session.cancel();
      return error.status();
    }
  };
  std::future<IngotStatus> other = std::async(std::launch::async, run_then_cancel);
  const std::set<IngotStatus> statuses{run_then_cancel(), other.get()};
  EXPECT_EQ(statuses, (std::set<IngotStatus>{INGOT_INVALID, INGOT_CANCELLED}));

  EXPECT_TRUE(throws(INGOT_CANCELLED, "", [&] { loop(3); }));
  session.resume();
  EXPECT_EQ(loop(3), 2);
}

}  // namespace
}  // namespace ingot::test

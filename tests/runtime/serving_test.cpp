// What a service needs of a session: stopping a run, its own memory for outputs, and forking.
#include <future>
#include <thread>

#include "base/stop.h"
#include "ir/interpreter.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/shape/reshape.h"
#include "runtime/session.h"
#include "tests/support/child.h"
#include "tests/support/graphs.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

using namespace std::chrono_literals;

Session session_of(Graph graph, int threads = 1) {
  return Session(std::make_shared<const Program>(Model{std::move(graph)}), {threads});
}

Feed trips(std::int64_t count) { return {{"trips", Tensor::scalar(count)}}; }

std::optional<Stopped::Reason> reason_to_stop(StopConditions conditions,
                                              const std::function<void()>& work) {
  try {
    const StopScope scope(std::move(conditions));
    work();
    return std::nullopt;
  } catch (const Stopped& stopped) {
    return stopped.reason();
  }
}

TEST(StopScope, EndsAnEndlessLoopAndLeavesTheSessionUsable) {
  Session session = session_of(idle_loop());
  const auto run_for_ever = [&] { session.run(trips(INT64_MAX)); };
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(reason_to_stop({.time_limit = 20ms}, run_for_ever), Stopped::Reason::TimedOut);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 20ms);

  std::atomic<bool> cancelled;
  const std::jthread other([&] {
    std::this_thread::sleep_for(5ms);
    cancelled = true;
  });
  EXPECT_EQ(reason_to_stop({.cancelled = &cancelled}, run_for_ever), Stopped::Reason::Cancelled);

  const StopScope unreachable({.time_limit = std::chrono::nanoseconds::max()});
  EXPECT_TRUE(is_close(session.run(trips(3))[0], Tensor::scalar<std::int64_t>(2)));
}

TEST(StopScope, PassesOnWhatAnOuterPollThrowsWhileFolding) {
  const StopScope outer({.poll = [] { throw std::domain_error("interrupted"); }});
  const StopScope inner({.time_limit = 1h});
  const std::vector<Datum> inputs = {Tensor::scalar(INT64_MAX)};
  EXPECT_THROW(interpret(idle_loop(), inputs), std::domain_error);
}

/// first = Flatten(Relu(x)), second = first + x, and x itself.
Graph three_outputs() {
  Graph graph;
  Value* x = graph.add_input("x", {ElementType::F32, Dims{1, 2}});
  Value* first = graph.add(Flatten{}, {graph.add(Relu{}, {x})});
  graph.add_output("first", first);
  graph.add_output("second", graph.add(Add{}, {first, x}));
  graph.add_output("same", x);
  return graph;
}

struct RunInto : testing::Test {
  std::span<std::byte> floats_at(std::size_t first, std::size_t count = 2) {
    return std::as_writable_bytes(std::span(memory).subspan(first, count));
  }
  std::vector<float> pair_at(std::size_t first) { return {memory[first], memory[first + 1]}; }

  Session session = session_of(three_outputs());
  alignas(kTensorAlignment) std::array<float, 64> memory{};
};

TEST_F(RunInto, FillsAlignedAndUnalignedBuffers) {
  const std::array buffers{floats_at(0), floats_at(17), floats_at(32)};
  const auto results = session.run_into({{"x", floats({1, 2}, {-1, 2})}}, buffers);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    EXPECT_EQ(results[i].tensor().data(), buffers[i].data());
  }
  EXPECT_EQ(pair_at(0), (std::vector<float>{0, 2}));
  EXPECT_EQ(pair_at(17), (std::vector<float>{-1, 4}));
  EXPECT_EQ(pair_at(32), (std::vector<float>{-1, 2}));
  session.run({{"x", floats({1, 2}, {5, 5})}});
  EXPECT_EQ(pair_at(0), (std::vector<float>{0, 2}));
}

TEST_F(RunInto, MayOverwriteAnInput) {
  memory = {-1, 2};
  const Feed feed{{"x", Tensor::wrap(ElementType::F32, {1, 2}, memory.data())}};
  const auto results = session.run_into(feed, std::array{floats_at(0)});
  EXPECT_EQ(pair_at(0), (std::vector<float>{0, 2}));
  EXPECT_TRUE(is_close(results[1], floats({1, 2}, {-1, 4})));
  EXPECT_TRUE(is_close(results[2], floats({1, 2}, {-1, 2})));
}

TEST_F(RunInto, LeavesASmallBufferAloneAndRefusesOverlaps) {
  const Feed feed{{"x", floats({1, 2}, {3, 4})}};
  EXPECT_TRUE(
      is_close(session.run_into(feed, std::array{floats_at(0, 1)})[0], floats({1, 2}, {3, 4})));
  EXPECT_EQ(pair_at(0), (std::vector<float>{0, 0}));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "'first' and 'second' overlap",
                     [&] { session.run_into(feed, std::array{floats_at(1), floats_at(0)}); }));
}

TEST(Fork, ChildAndParentGoOnWithSeveralThreads) {
  const Tensor ones = random_tensor({256, 256}, 0, 1, 1);
  Graph graph;
  Value* x = graph.add_input("x", Type::of(ones));
  graph.add_output("y", graph.add(MatMul{}, {x, x}));
  Session session = session_of(std::move(graph), 2);
  const Tensor sums = random_tensor({256, 256}, 0, 256, 256);
  const auto computes = [&] { return session.run({{"x", ones}})[0].tensor() == sums; };
  EXPECT_TRUE(computes());
  EXPECT_TRUE(holds_in_a_child([&] { return computes() && holds_in_a_child(computes); }));
  EXPECT_TRUE(computes());
}

TEST(Fork, DuringARunGivesTheChildAnError) {
  std::atomic<bool> cancelled;
  std::promise<void> running;
  std::once_flag once;
  const std::jthread busy([&] {
    reason_to_stop({&cancelled, {}, [&] { std::call_once(once, [&] { running.set_value(); }); }},
                   [] { session_of(idle_loop()).run(trips(INT64_MAX)); });
  });
  Session session = session_of(idle_loop());
  running.get_future().wait();
  EXPECT_TRUE(holds_in_a_child([&] {
    return static_cast<bool>(raises(ErrorKind::Invalid, "forked", [&] { session.run(trips(1)); }));
  }));
  cancelled = true;
}

}  // namespace
}  // namespace ingot::test

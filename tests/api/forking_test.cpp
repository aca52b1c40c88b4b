// A forked child of a program that uses libingot_runtime.so works or gets an error.
#include <array>
#include <filesystem>
#include <future>
#include <thread>

#include "tests/api/support.h"
#include "tests/support/child.h"

namespace ingot::test {
namespace {

/// Large enough to be shared among threads.
constexpr std::int64_t kSide = 160;

std::ptrdiff_t threads_of_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(Forking, AfterARunLeavesOldAndNewSessionsWorking) {
  const std::string file = convolution_file();
  rt::Session session(load(file), 2);
  ASSERT_TRUE(convolves(session, kSide));
  const auto works = [&] {
    rt::Session fresh(load(file), 2);
    return convolves(session, kSide) && convolves(fresh, kSide + 1) && threads_of_process() > 1;
  };
  EXPECT_TRUE(holds_in_a_child(works));
  EXPECT_TRUE(std::async(std::launch::async, holds_in_a_child, works).get());
  EXPECT_TRUE(convolves(session, kSide));
}

TEST(Forking, DuringARunGivesTheChildErrorsThatSaySo) {
  const auto infer = [](const IngotPluginCall* call) -> const char* {
    call->output(call, 0, INGOT_F32, 1, call->inputs[0].shape);
    return nullptr;
  };
  using Pause = std::array<std::promise<void>, 2>;
  const auto evaluate = [](const IngotPluginCall* call) -> const char* {
    auto& [entered, released] = *static_cast<Pause*>(call->user_data);
    entered.set_value();
    released.get_future().wait();
    return "it was released";
  };
  Pause pause;
  const std::string file = layer_file();
  const rt::Model model =
      load(positives_file(),
           rt::LoadOptions().add_operator({"com.example.Positives", infer, evaluate, &pause}));
  rt::Session session(model, 1);
  const auto run = [&] { session.run({{"x", {{1}, Floats{1}}}}); };
  auto busy = std::async(std::launch::async, throws, INGOT_INVALID, "released", run);
  pause[0].get_future().wait();
  EXPECT_TRUE(holds_in_a_child([&] {
    const bool all_refuse = throws(INGOT_INVALID, "was forked", run) &&
                            throws(INGOT_INVALID, "was forked", [&] { load(file); }) &&
                            throws(INGOT_INVALID, "was forked", [&] { rt::Session(model, 1); });
    ingot_session_free(session.handle());
    return all_refuse;
  }));
  pause[1].set_value();
  EXPECT_TRUE(busy.get());
}

TEST(Forking, AtAnyMomentNeverHangs) {
  const std::string file = convolution_file();
  const auto load_and_run = [&] {
    rt::Session session(load(file), 2);
    return convolves(session, kSide);
  };
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(load_and_run());
  });
  for (int i = 0; i < 50; ++i) {
    ASSERT_TRUE(holds_in_a_child([&] {
      try {
        return load_and_run();
      } catch (const rt::Error& error) {
        return std::string_view(error.what()).find("was forked") != std::string_view::npos;
      }
    }));
  }
}

}  // namespace
}  // namespace ingot::test

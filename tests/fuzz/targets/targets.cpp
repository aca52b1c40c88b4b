#include "tests/fuzz/targets/targets.h"

#include <map>

#include "base/limits.h"
#include "base/stop.h"

namespace ingot::fuzz {
namespace {

/// Small, since the work that a model can ask for grows with the square of it.
constexpr std::uint64_t kMaxMemory = 4'000'000;

using Target = void (*)(const SharedBytes&, Trial&);

Target target_named(std::string_view name) {
  static const std::map<std::string_view, Target> targets{
      {"onnx", fuzz_onnx}, {"ingot", fuzz_ingot},   {"npy", fuzz_npy},
      {"npz", fuzz_npz},   {"labels", fuzz_labels}, {"profile", fuzz_profile}};
  return targets.at(name);
}

}  // namespace

std::vector<std::string> run_target(std::string_view name, std::string_view input,
                                    std::chrono::milliseconds time_limit) {
  // A copy of exactly this size, so that the sanitizer sees a read past its end.
  const auto copy = std::make_shared<const std::vector<char>>(input.begin(), input.end());
  set_max_memory(kMaxMemory);
  const StopScope scope({.poll = [deadline = cpu_time() + time_limit] {
    if (cpu_time() > deadline) throw Stopped(Stopped::Reason::TimedOut);
  }});
  Trial trial;
  try {
    target_named(name)({std::as_bytes(std::span(*copy)), copy}, trial);
  } catch (const Stopped& stop) {
    return {stop.what()};
  }
  return trial.refusals();
}

}  // namespace ingot::fuzz

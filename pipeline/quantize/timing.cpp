#include "pipeline/quantize/timing.h"

#include "ir/precision.h"

namespace ingot {

using Clock = std::chrono::steady_clock;

double time_share_in_int8(Runner& model, const Sample& sample) {
  const std::map<const Node*, std::string> precisions = node_precisions(model.graph());
  std::chrono::duration<double> all{};
  std::chrono::duration<double> in_int8{};
  model.restart();
  model.run(sample, [&](const Node& node, std::span<Datum* const>, std::chrono::nanoseconds time) {
    const auto found = precisions.find(&node);
    if (node.bodies.empty()) all += time;
    if (found != precisions.end() && found->second == "int8") in_int8 += time;
  });
  return all.count() > 0 ? in_int8 / all : 0;
}

void repeat_for_timing(Patience patience, const std::function<void()>& run) {
  const bool is_brief = patience == Patience::Brief;
  const int least_runs = is_brief ? 3 : 7;
  const std::chrono::milliseconds least_time(is_brief ? 20 : 300);
  const Clock::time_point start = Clock::now();
  for (int runs = 0; runs < least_runs || Clock::now() - start < least_time; ++runs) run();
}

Timing time_beside(Runner& model, Runner& floats, const Sample& sample, Patience patience) {
  const auto time = [&](Runner& runner, double& least_ms) {
    runner.restart();
    const Clock::time_point start = Clock::now();
    runner.run(sample);
    least_ms =
        std::min(least_ms, std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  };
  Timing timing{HUGE_VAL, HUGE_VAL};
  repeat_for_timing(patience, [&] {
    time(model, timing.model_ms);
    time(floats, timing.float_ms);
  });
  return timing;
}

}  // namespace ingot

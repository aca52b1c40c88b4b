#include "pipeline/bench.h"

#include <fstream>

namespace ingot {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// A number of runs between two bounds, as the time allows.
struct RunBudget {
  std::size_t least;
  std::size_t most;
  Clock::duration time;
};

/// Long enough for the caches to fill and the CPU to reach its speed.
constexpr RunBudget kWarmUp{2, 1000, 200ms};
constexpr RunBudget kDefaultRuns{10, 10000, 1s};

double milliseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

std::vector<double> time_runs(Session& session, const Feed& feed, const RunBudget& budget) {
  std::vector<double> times;
  const Clock::time_point end = Clock::now() + budget.time;
  while (times.size() < budget.least || (times.size() < budget.most && Clock::now() < end)) {
    const Clock::time_point start = Clock::now();
    session.run(feed);
    times.push_back(milliseconds(Clock::now() - start));
  }
  return times;
}

std::vector<NodeTime> time_nodes(Session& session, const Feed& feed, std::size_t runs) {
  std::map<const Node*, std::chrono::nanoseconds> totals;
  for (std::size_t run = 0; run < runs; ++run) {
    session.run(feed, [&](const Node& node, auto, auto time) { totals[&node] += time; });
  }
  const std::vector<NodeSummary> summaries = summarize_nodes(session);
  std::vector<NodeTime> times;
  for_each_node(session.program().graph(), [&](const Node& node) {
    times.push_back({summaries[times.size()],
                     milliseconds(totals[&node]) / static_cast<double>(runs), times.size()});
  });
  std::ranges::stable_sort(times, std::greater(), &NodeTime::time_ms);
  return times;
}

/// Unlike getrusage, this does not count what the parent process held when it forked.
std::size_t peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

}  // namespace

Latency summarize_times(std::vector<double> times) {
  std::ranges::sort(times);
  const std::size_t count = times.size();
  return {(times[(count - 1) / 2] + times[count / 2]) / 2, times.front(),
          times[(((9 * count) + 9) / 10) - 1]};
}

void time_session(Session& session, const Feed& feed, std::size_t runs, bool per_node,
                  BenchResult& result) {
  time_runs(session, feed, kWarmUp);
  const std::vector<double> times =
      time_runs(session, feed, runs > 0 ? RunBudget{runs, runs} : kDefaultRuns);
  result.threads = session.threads();
  result.runs = times.size();
  result.latency_ms = summarize_times(times);
  result.peak_memory_bytes = peak_memory_bytes();
  result.arena_bytes = session.arena_bytes();
  if (per_node) result.nodes = time_nodes(session, feed, result.runs);
}

BenchResult bench_model(const BenchRequest& request, const JobContext& context) {
  BenchResult result;
  const Clock::time_point start = Clock::now();
  Runner runner(open_model(request.model, context), {context.threads}, request.data.state,
                Constants::Private);
  result.load_ms = milliseconds(Clock::now() - start);

  const FirstRun first = run_first_sample(runner, request.data, request.sizes, context.notes);
  result.first_run_ms = milliseconds(first.time);
  result.inputs = describe_inputs(runner.graph(), first.feed);
  std::erase_if(result.inputs,
                [&](const PortSummary& port) { return !first.feed.contains(port.name); });

  time_session(runner.session(), first.feed, request.runs, request.per_node, result);
  return result;
}

}  // namespace ingot

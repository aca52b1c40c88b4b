#include "pipeline/bench.h"

#include <fstream>
#include <future>

#include "base/stop.h"
#include "pipeline/data/random_values.h"
#include "runtime/cpu/threads.h"
#include "runtime/stream.h"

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

double time_of(const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  work();
  return milliseconds(Clock::now() - start);
}

std::vector<double> repeat(const RunBudget& budget, const std::function<double()>& timed) {
  std::vector<double> times;
  const Clock::time_point end = Clock::now() + budget.time;
  while (times.size() < budget.least || (times.size() < budget.most && Clock::now() < end))
    times.push_back(timed());
  return times;
}

std::vector<double> time_runs(Session& session, const Feed& feed, const RunBudget& budget) {
  return repeat(budget, [&] { return time_of([&] { session.run(feed); }); });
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

void record_times(Session& session, const std::vector<double>& times, BenchResult& result) {
  result.threads = session.threads();
  result.runs = times.size();
  result.latency_ms = summarize_times(times);
  result.peak_memory_bytes = peak_memory_bytes();
  result.arena_bytes = session.arena_bytes();
}

/// Each stream is a thread with a session. It stays busy before and after its timed runs, so that
/// those all meet the same load.
class StreamLoad {
 public:
  StreamLoad(Session& first, const Feed& feed, const BenchRequest& request)
      : first_(first), feed_(feed), request_(request) {}

  void time(BenchResult& result) {
    std::vector<std::future<Stint>> others;
    std::vector<Stint> stints;
    try {
      while (others.size() + 1 < request_.streams) {
        others.push_back(std::async(std::launch::async, [this] {
          Session session(first_.shared_program(), {first_.threads()});
          return serve(session);
        }));
      }
    } catch (const std::system_error& error) {
      has_failed_ = true;
      invalid("cannot start {} streams: {}", request_.streams, error.what());
    }
    stints.push_back(serve(first_));
    for (std::future<Stint>& other : others) stints.push_back(other.get());
    std::vector<double> times;
    Throughput throughput{request_.streams};
    for (const Stint& stint : stints) {
      times.insert(times.end(), stint.times.begin(), stint.times.end());
      throughput.requests_per_second +=
          1000 * static_cast<double>(stint.times.size()) / stint.total_ms;
    }
    record_times(first_, times, result);
    result.throughput = throughput;
  }

 private:
  struct Stint {
    std::vector<double> times;
    double total_ms = 0;
  };

  /// Ends early if another stream has failed, which then tells why.
  Stint serve(Session& session) {
    constexpr RunBudget kStreamRuns{10, 1'000'000, 2s};
    const auto run_until_all_are = [&](std::atomic<std::size_t>& there) {
      for (++there; there < request_.streams && !has_failed_;) session.run(feed_);
    };
    const StopScope scope({.cancelled = &has_failed_});
    Stint stint;
    try {
      time_runs(session, feed_, kWarmUp);
      run_until_all_are(warm_);
      const RunBudget budget =
          request_.runs > 0 ? RunBudget{request_.runs, request_.runs} : kStreamRuns;
      stint.total_ms = time_of([&] { stint.times = time_runs(session, feed_, budget); });
      run_until_all_are(done_);
    } catch (...) {
      if (!has_failed_.exchange(true)) throw;
    }
    return stint;
  }

  Session& first_;
  const Feed& feed_;
  const BenchRequest& request_;
  std::atomic<std::size_t> warm_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<bool> has_failed_ = false;
};

/// Random tokens go through a stream. Any other inputs, such as an encoder's, are the first run's.
void time_decoding(Session& session, Feed others, const BenchRequest& request,
                   BenchResult& result) {
  constexpr std::size_t kUsualPrompt = 16;
  constexpr std::size_t kUsualSteps = 32;
  constexpr RunBudget kDefaultTexts{3, 1000, 1s};
  const DecoderInputs decoder(session.program().graph());
  const GraphInput& tokens = *decoder.tokens();
  const std::int64_t batch = others.at(tokens.name).tensor().shape().at(0);
  std::erase_if(others, [names = decoder.names()](const auto& fed) {
    return names.contains(fed.first) && fed.first != "encoder_attention_mask";
  });
  Decoding decoding{request.prompt > 0 ? request.prompt : kUsualPrompt,
                    request.steps > 0 ? request.steps : kUsualSteps};
  Stream stream(session.shared_program());
  std::mt19937 random(0);  // NOLINT(cert-msc*): every run is to see the same tokens
  const auto feed_for = [&](std::size_t past, std::size_t count) {
    Feed feed = others;
    feed[tokens.name] =
        random_values(tokens, {batch, static_cast<std::int64_t>(count)}, {}, random);
    decoder.describe_tokens(feed, static_cast<std::int64_t>(past));
    return feed;
  };
  const auto time = [&](const Feed& feed) { return time_of([&] { stream.run(session, feed); }); };
  const Feed prompt = feed_for(0, decoding.prompt_tokens);
  std::vector<double> steps;
  const auto decode_text = [&] {
    stream.reset();
    const double prompt_ms = time(prompt);
    for (std::size_t step = 0; step < decoding.steps; ++step)
      steps.push_back(time(feed_for(decoding.prompt_tokens + step, 1)));
    return prompt_ms;
  };
  decode_text();
  steps.clear();
  const RunBudget texts = request.runs > 0 ? RunBudget{request.runs, request.runs} : kDefaultTexts;
  decoding.prompt_ms = summarize_times(repeat(texts, decode_text)).median;
  record_times(session, steps, result);
  result.decoding = decoding;
  result.inputs = describe_inputs(session.program().graph(), prompt);
  std::erase_if(result.inputs,
                [&](const PortSummary& port) { return !prompt.contains(port.name); });
}

}  // namespace

Latency summarize_times(std::vector<double> times) {
  std::ranges::sort(times);
  const std::size_t count = times.size();
  const auto percentile = [&](std::size_t rank) {
    return times[(((rank * count) + 99) / 100) - 1];
  };
  return {(times[(count - 1) / 2] + times[count / 2]) / 2, times.front(), percentile(90),
          percentile(99)};
}

void time_session(Session& session, const Feed& feed, std::size_t runs, bool per_node,
                  BenchResult& result) {
  time_runs(session, feed, kWarmUp);
  record_times(session, time_runs(session, feed, runs > 0 ? RunBudget{runs, runs} : kDefaultRuns),
               result);
  if (per_node) result.nodes = time_nodes(session, feed, result.runs);
}

BenchResult bench_model(const BenchRequest& request, const JobContext& context) {
  BenchResult result;
  const Clock::time_point start = Clock::now();
  const bool shares_cpus = request.streams > 0 && context.threads == 0;
  const int threads = shares_cpus
                          ? std::max(available_threads() / static_cast<int>(request.streams), 1)
                          : context.threads;
  Runner runner(open_model(request.model, context), {threads}, request.data.state,
                Constants::Private);
  result.load_ms = milliseconds(Clock::now() - start);
  const bool decodes = request.prompt > 0 || request.steps > 0;
  require(!decodes || DecoderInputs(runner.graph()).tokens() != nullptr,
          "--prompt and --steps need a decoder: a model with the input input_ids, and outputs "
          "present.X for inputs past_key_values.X");
  require(!decodes || !request.per_node, "--per-node does not go with --prompt or --steps");
  require(request.streams == 0 || !(decodes || request.per_node),
          "--streams does not go with --per-node, --prompt or --steps");

  const FirstRun first = run_first_sample(runner, request.data, request.sizes, context.notes);
  result.first_run_ms = milliseconds(first.time);
  if (decodes) {
    time_decoding(runner.session(), first.feed, request, result);
    return result;
  }
  result.inputs = describe_inputs(runner.graph(), first.feed);
  std::erase_if(result.inputs,
                [&](const PortSummary& port) { return !first.feed.contains(port.name); });

  if (request.streams > 0) {
    StreamLoad(runner.session(), first.feed, request).time(result);
  } else {
    time_session(runner.session(), first.feed, request.runs, request.per_node, result);
  }
  return result;
}

}  // namespace ingot

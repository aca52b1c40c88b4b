#include "pipeline/check/check.h"

#include "pipeline/check/differences.h"
#include "pipeline/check/limits.h"
#include "pipeline/check/original.h"
#include "pipeline/data/draws.h"
#include "pipeline/data/generated.h"
#include "pipeline/data/runner.h"

namespace ingot {
namespace {

constexpr std::size_t kDataSamples = 4;
constexpr unsigned kGeneratedSamples = 2;

Model limited(const Graph& graph, bool has_limits) {
  Model model = with_equal_draws({graph.clone()});
  if (has_limits) add_limits(model.graph);
  return model;
}

class Checker {
 public:
  Checker(const Model& original, KernelChoice kernels, const Model& candidate,
          const CompileRequest& request, const JobContext& context)
      : is_generated_(request.data.source.empty()),
        graph_(as_precise_as(original.graph, candidate.graph)),
        finder_(graph_, context.threads, request.kinds.given),
        original_(limited(graph_, is_generated_),
                  {.threads = context.threads, .kernels = kernels, .observes_fallback = true},
                  request.data.state),
        candidate_(limited(candidate.graph, is_generated_), {.threads = context.threads,
                                                             .kernel_table = context.kernel_table,
                                                             .observes_fallback = true}) {}

  void run_original(const Sample& sample) {
    name_ = sample.name;
    feed_ = original_.feed_for(sample);
    expected_ = original_.run(sample, limit());
  }

  /// On the sample that the original ran last.
  void compare() {
    std::vector<std::string> differences;
    can_run_again_ = true;
    std::optional<std::vector<Datum>> found;
    try {
      found = candidate_.session().run(feed_, limit());
    } catch (const Error& error) {
      differences = {formatted("only the original runs: {}", error.what())};
      // It may have run into a limit, and would not end without one.
      can_run_again_ = error.kind() == ErrorKind::Invalid;
    }
    for (const Difference& it :
         found ? finder_.find(feed_, expected_, *found) : std::vector<Difference>()) {
      if (!it.is_rounding) differences.push_back(it.words);
    }
    if (differences.empty()) {
      ++agreed_;
    } else {
      for (const std::string& difference : differences) {
        differences_.push_back(formatted("sample {}: {}", quote(name_), difference));
      }
    }
  }

  void pass_over(const std::string& reason) {
    if (obstacle_.empty()) obstacle_ = reason;
  }

  bool has_failed() const { return !differences_.empty(); }

  CheckResult result() const {
    if (has_failed()) {
      return {CheckStatus::Failed, agreed_, differences_,
              can_run_again_ ? std::optional(Sample{name_, feed_}) : std::nullopt};
    }
    if (agreed_ == 0) return {CheckStatus::Unchecked, 0, {obstacle_}};
    return {CheckStatus::Passed, agreed_};
  }

 private:
  RunObserver limit() const { return is_generated_ ? iteration_limit() : RunObserver(); }

  bool is_generated_;
  Graph graph_;
  DifferenceFinder finder_;
  Runner original_;
  Runner candidate_;

  std::string name_;
  Feed feed_;
  std::vector<Datum> expected_;
  bool can_run_again_ = true;

  std::size_t agreed_ = 0;
  std::vector<std::string> differences_;
  std::string obstacle_;
};

void check_on_data(Checker& checker, const Dataset& data, const Progress& progress) {
  const std::size_t total = std::min(kDataSamples, data.size());
  for (std::size_t index = 0; index < total && !checker.has_failed(); ++index) {
    with_context([] { return std::string("the original"); },
                 [&] { checker.run_original(data.read(index)); });
    checker.compare();
    progress("checking", index + 1, total);
  }
}

void check_on_generated(Checker& checker, const Graph& graph, const Progress& progress) {
  for (unsigned seed = 0; seed < kGeneratedSamples && !checker.has_failed(); ++seed) {
    const bool is_first = seed == 0;
    try {
      generate_sample(graph, {.batch = is_first ? 2 : 1, .seed = seed, .is_padded = is_first},
                      [&](const Sample& sample) { checker.run_original(sample); });
      checker.compare();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Internal) throw;
      checker.pass_over(error.what());
    }
    progress("checking", seed + 1, kGeneratedSamples);
  }
}

/// `kernels` are the original's.
CheckResult check(const Model& original, KernelChoice kernels, const Model& candidate,
                  const CompileRequest& request, const JobContext& context) {
  const DataOptions& data = request.data;
  note_equal_draws(original.graph, context.notes);
  Checker checker(original, kernels, candidate, request, context);
  if (data.source.empty()) {
    check_on_generated(checker, original.graph, context.progress);
  } else {
    check_on_data(checker, {data, original, DataUse::Statistics, context.notes}, context.progress);
  }
  return checker.result();
}

}  // namespace

CheckResult check_against_original(const Model& original, const Model& candidate,
                                   const CompileRequest& request, const JobContext& context) {
  return check(original, KernelChoice::LibraryOnly, candidate, request, context);
}

CheckResult check_copy(const Model& model, const Model& copy, const CompileRequest& request,
                       const JobContext& context) {
  return check(model, KernelChoice::Fastest, copy, request, context);
}

}  // namespace ingot

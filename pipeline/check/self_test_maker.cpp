#include "pipeline/check/self_test_maker.h"

#include "ir/precision.h"
#include "pipeline/check/bounds.h"
#include "pipeline/check/limits.h"
#include "pipeline/check/noise.h"
#include "pipeline/check/original.h"
#include "pipeline/data/draws.h"
#include "pipeline/data/generated.h"
#include "pipeline/data/runner.h"

namespace ingot {
namespace {

constexpr std::string_view kSampleFlag = "--self-test-data";
constexpr std::string_view kActivity = "making the self-test";

/// In f32 the noise is a hundred times what rounding does, so one pair of opposite runs will do.
constexpr unsigned kFloatTrials = 2;
constexpr unsigned kCoarseTrials = 8;

/// A graph's outputs for the sample, and for each of them what rounding may turn it into.
struct Outcomes {
  std::vector<Datum> outputs;
  std::vector<std::vector<Datum>> variants;
};

std::vector<Datum> run_once(const Graph& graph, const Feed& feed, const SessionOptions& options) {
  return Runner({graph.clone()}, options).session().run(feed);
}

Outcomes outcomes_of(const Graph& graph, const Feed& feed, KernelChoice kernels,
                     const JobContext& context) {
  const bool is_coarse =
      kernels != KernelChoice::ReferenceOnly || has_quantized_layer(graph) || half_float_in(graph);
  const unsigned trials = is_coarse ? kCoarseTrials : kFloatTrials;
  Outcomes outcomes{run_once(graph, feed, {context.threads, kernels})};
  for (const Datum& output : outcomes.outputs) outcomes.variants.push_back({output});
  NoisyRunner runner(graph.clone(), context.threads, kernels);
  for (unsigned trial = 0; trial < trials; ++trial) {
    context.progress(kActivity, trial + 1, trials + 1);
    const std::optional<std::vector<Datum>> outputs = runner.run(feed, trial);
    for (std::size_t i = 0; outputs && i < outputs->size(); ++i) {
      outcomes.variants[i].push_back((*outputs)[i]);
    }
  }
  context.progress(kActivity, 1, 1);
  return outcomes;
}

/// The standard's criteria, unless rounding in f32 has already ruled out its SQNR.
Criteria eased_to(const Criteria& measured, Criteria standard) {
  if (standard.min_sqnr) {
    standard.min_sqnr =
        measured.min_sqnr ? std::min(measured.min_sqnr, standard.min_sqnr) : std::nullopt;
    // One sample's decision can be a near tie.
    standard.min_agreement.reset();
  }
  return standard;
}

Feed generated_feed(const Graph& graph, int threads) {
  Model limited{graph.clone()};
  add_limits(limited.graph);
  Runner runner(std::move(limited), {threads, KernelChoice::LibraryOnly});
  const auto attempt = [&](const Sample& tried) {
    runner.run(tried, iteration_limit(kSampleFlag));
  };
  return generate_sample(graph, {.is_padded = true, .data_flag = kSampleFlag}, attempt).feed;
}

}  // namespace

SelfTestMaker::SelfTestMaker(const Model& original, const DataOptions& options, JobContext context)
    : context_(std::move(context)), original_(original.graph.clone()) {
  if (const Node* node = random_node(original_)) {
    invalid("{} is random, so there are no outputs for --self-test to expect", *node);
  }
  if (options.source.empty()) {
    sample_ = with_context([] { return std::string("--self-test"); },
                           [&] { return generated_feed(original_, context_.threads); });
    return;
  }
  with_context([] { return std::string(kSampleFlag); },
               [&] {
                 const Dataset data(options, original, DataUse::SingleRows, context_.notes);
                 const Sample sample = data.read(0);
                 Runner runner({original_.clone()}, {context_.threads, KernelChoice::LibraryOnly},
                               options.state);
                 sample_ = runner.feed_for(sample);
                 runner.run(sample);
                 named_sample_ = sample.name;
               });
}

SelfTest SelfTestMaker::make(const Graph& candidate, std::string model_hash) const {
  const Graph original = as_precise_as(original_, candidate);
  // The reference kernels give the same bytes on any machine, as `optimize` promises.
  const Outcomes outcomes =
      outcomes_of(quantized_ ? *quantized_ : original, sample_,
                  quantized_ ? KernelChoice::LibraryOnly : KernelChoice::ReferenceOnly, context_);
  const std::vector<Datum> originals =
      quantized_ ? run_once(original, sample_, {context_.threads, KernelChoice::LibraryOnly})
                 : outcomes.outputs;

  SelfTest test{std::move(model_hash), sample_};
  std::vector<std::string> weak;
  for (std::size_t i = 0; i < originals.size(); ++i) {
    const GraphOutput& output = original.outputs()[i];
    bool is_tested = false;
    const auto expect = [&](Baseline baseline, const Datum& value) {
      const ElementType type = output.value->type.element;
      std::optional<Criteria> criteria = bounds_around(value, type, outcomes.variants[i]);
      if (!criteria) return;
      if (standard_) criteria = eased_to(*criteria, default_criteria(*standard_, type));
      test.expectations.push_back({output.name, baseline, value, *criteria});
      is_tested = is_tested || are_telling(*criteria, value);
    };
    expect(Baseline::Original, originals[i]);
    if (quantized_) expect(Baseline::Quantized, outcomes.outputs[i]);
    if (!is_tested) weak.push_back(quote(output.name));
  }
  const std::string remedy =
      formatted("name {} sample with {}", named_sample_ ? "another" : "a real", kSampleFlag);
  require(!test.expectations.empty(),
          "rounding alone decides every output on the self-test's sample; {}", remedy);
  if (!weak.empty()) {
    context_.notes(formatted("the self-test shows little about {}; {}", join(weak), remedy));
  }
  return test;
}

}  // namespace ingot

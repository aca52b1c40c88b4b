#include "pipeline/quantize/planning.h"

#include <atomic>
#include <utility>

#include "passes/quantize/equalize/equalize.h"
#include "passes/quantize/equalize/shift.h"
#include "passes/quantize/weights/layer_weights.h"
#include "passes/quantize/work.h"
#include "pipeline/data/decoder_inputs.h"
#include "pipeline/quantize/correlations.h"
#include "pipeline/quantize/watch.h"
#include "runtime/cpu/threads.h"

namespace ingot {
namespace {

/// The covariances that are held at one time. A larger model takes several passes over the samples.
constexpr std::size_t kCovarianceBytes = std::size_t{320} << 20U;

/// Layers that share their weights, with what is known of each one's inputs.
struct WeightJob {
  std::vector<std::size_t> sharers;
  std::vector<InputMoments> moments;
  /// Of the covariances that are worth measuring.
  std::size_t bytes = 0;
};

class WeightPlanner {
 public:
  WeightPlanner(Model& model, Profile* profile, SampleList samples, const QuantizeOptions& options,
                const JobContext& context)
      : model_(model),
        layers_(find_layers(model.graph)),
        profile_(profile),
        samples_(std::move(samples)),
        options_(options),
        context_(context) {}

  /// Also measures the `stale` tensors anew, and gives their entries in the profile a histogram.
  void fill(QuantizationPlan& plan, std::set<std::string> stale) {
    std::vector<WeightJob> jobs;
    for (auto& sharers : layers_by_weights(layers_, plan))
      jobs.push_back(job_for(std::move(sharers)));
    for (auto first = jobs.begin(); first != jobs.end();) {
      std::size_t bytes = first->bytes;
      auto last = std::next(first);
      while (last != jobs.end() && bytes + last->bytes <= kCovarianceBytes)
        bytes += (last++)->bytes;
      if (bytes > 0 || !stale.empty()) measure({first, last}, std::exchange(stale, {}));
      round({first, last}, plan);
      first = last;
    }
  }

 private:
  WeightJob job_for(std::vector<std::size_t> sharers) const {
    const auto is_known = [&](std::size_t index) {
      const Value* data = layers_[index].data();
      return profile_ != nullptr && data != nullptr && profile_->contains(data->origin.tensor);
    };
    std::ranges::stable_partition(sharers, is_known);
    WeightJob job{std::move(sharers)};
    for (const std::size_t index : job.sharers) {
      const Value* data = layers_[index].data();
      job.moments.push_back(is_known(index)
                                ? channel_moments(layers_[index], profile_->at(data->origin.tensor))
                                : InputMoments());
    }
    if (samples_.size() > 0 && !job.moments.front().mean.empty()) {
      job.bytes = CorrelationMeter::bytes_for(correlated_blocks(layers_[job.sharers.front()]));
    }
    return job;
  }

  void measure(std::span<WeightJob> jobs, const std::set<std::string>& stale) {
    GramMultiplier multiplier(context_.threads);
    std::multimap<std::string, std::pair<WeightJob*, CorrelationMeter>> meters;
    std::set<std::string> names = stale;
    for (WeightJob& job : jobs) {
      if (job.bytes == 0) continue;
      const Layer& layer = layers_[job.sharers.front()];
      names.insert(layer.data()->origin.tensor);
      meters.emplace(layer.data()->origin.tensor,
                     std::pair(&job, CorrelationMeter(layer, job.moments.front(), samples_.size(),
                                                      multiplier)));
    }
    Profile fresh;
    const auto watch = [&](const std::string& name, const Tensor& tensor) {
      for (auto [at, end] = meters.equal_range(name); at != end; ++at)
        at->second.second.add(tensor);
      if (!stale.contains(name)) return;
      if (const auto seen = TensorStatistics::of(tensor, profile_->at(name).channel_axis)) {
        merge_into(fresh, name, *seen);
      }
    };
    const std::int64_t rows =
        watch_tensors(model_, names, samples_, watch, "measuring inputs", context_);
    const bool is_decoder = DecoderInputs(model_.graph).tokens() != nullptr;
    for (auto& [name, meter] : meters) {
      InputMoments& moments = meter.first->moments.front() = meter.second.finish();
      // The tokens of a text differ about as much as separate samples do.
      moments.samples = is_decoder ? moments.observations : rows;
    }
    for (auto& [name, seen] : fresh) {
      // The channels' figures cover all samples, and these may be only some.
      TensorStatistics& entry = profile_->at(name);
      for (const ChannelStatistics& channel : entry.channels)
        entry.range = entry.range.joined(channel.range);
      entry.histogram = std::move(seen.histogram);
      entry.typical_row = seen.typical_row;
      entry.row_fineness = seen.row_fineness;
    }
  }

  void round(std::span<WeightJob> jobs, QuantizationPlan& plan) const {
    const ThreadScope scope(context_.threads > 0 ? context_.threads : available_threads());
    // Layers differ too much in size to be dealt out beforehand.
    std::atomic<std::size_t> next = 0;
    parallel_for(thread_count(), INT32_MAX, [&](std::int64_t begin, std::int64_t /*end*/) {
      for (std::size_t i = next++; i < jobs.size(); i = next++) {
        quantize_weights(jobs[i].sharers, layers_, std::exchange(jobs[i].moments, {}), options_,
                         plan);
        if (begin == 0) context_.progress("rounding weights", i, jobs.size());
      }
    });
    context_.progress("rounding weights", jobs.size(), jobs.size());
  }

  Model& model_;
  std::vector<Layer> layers_;
  Profile* profile_;
  SampleList samples_;
  const QuantizeOptions& options_;
  const JobContext& context_;
};

/// As many as a few seconds allow, and never so few that the covariances would be poor.
SampleList samples_for_recovery(Model& model, const Calibration& calibration,
                                const SampleList& samples) {
  constexpr double kWork = 5e11;
  constexpr double kLeast = 128;
  constexpr double kMost = 2048;
  const double work = work_per_row(model, calibration) * static_cast<double>(samples.read(0).rows);
  return samples.some(static_cast<std::size_t>(std::clamp(kWork / work, kLeast, kMost)));
}

}  // namespace

QuantizationPlan make_plan(Model& model, Calibration* calibration, const SampleList& samples,
                           const QuantizeOptions& options, const JobContext& context) {
  if (options.has_sixteen_bits()) return plan_layers(model.graph, nullptr, options);
  Profile* profile = calibration != nullptr ? &calibration->profile : nullptr;
  std::set<std::string> changed;
  if (profile != nullptr && !options.is_weights_only()) {
    if (options.uses(Recovery::Smoothing)) changed = shift_channels(model.graph, *profile, options);
    changed.merge(equalize(model.graph, *profile, options));
  }

  SampleList looked_at;
  if (profile != nullptr && samples.size() > 0 && options.uses(Recovery::ErrorFeedback)) {
    looked_at = samples_for_recovery(model, *calibration, samples);
  }
  // A few samples beside a profile of many would make its ranges worse.
  constexpr std::int64_t kEnoughRows = 64;
  const std::int64_t rows =
      looked_at.size() > 0 ? std::ssize(looked_at.indices) * looked_at.read(0).rows : 0;
  if (rows == 0 || rows < std::min(calibration->samples / 2, kEnoughRows)) changed.clear();

  QuantizationPlan plan = plan_layers(model.graph, profile, options);
  WeightPlanner(model, profile, looked_at, options, context).fill(plan, changed);
  plan_activations(model.graph, profile, options, plan);
  return plan;
}

double work_per_row(Model& model, const Calibration& calibration) {
  // What moving an element and starting a node cost, beside a multiply-add.
  constexpr double kPerElement = 60;
  constexpr double kPerNode = 1e5;
  double work = total_multiply_adds(model.graph, find_layers(model.graph), &calibration.profile);
  for (const auto& [name, seen] : calibration.profile)
    work += kPerElement * static_cast<double>(seen.elements);
  return (work / static_cast<double>(std::max<std::int64_t>(calibration.samples, 1))) +
         (kPerNode * static_cast<double>(count_nodes(model.graph)));
}

}  // namespace ingot

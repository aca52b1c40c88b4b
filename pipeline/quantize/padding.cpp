#include "pipeline/quantize/padding.h"

#include "compare/judge.h"
#include "ir/convert.h"
#include "pipeline/data/draws.h"
#include "pipeline/data/runner.h"
#include "pipeline/optimize.h"

namespace ingot {
namespace {

bool may_be_mask(const Datum& datum) {
  if (!datum.is_tensor() || datum.tensor().rank() != 2) return false;
  const std::vector<float> values = to_vector<float>(datum.tensor());
  const auto zeros = std::ranges::count(values, 0.0F);
  const auto ones = std::ranges::count(values, 1.0F);
  return zeros > 0 && ones > 0 && zeros + ones == std::ssize(values);
}

/// With the first real token in place of each masked one. Nothing if that changes no input.
std::optional<Sample> with_other_padding(Sample sample, const std::string& mask_name) {
  const Tensor mask = sample.feed.at(mask_name).tensor();
  const std::vector<float> flags = to_vector<float>(mask);
  const std::int64_t real = std::ranges::find(flags, 1.0F) - flags.begin();
  bool has_changed = false;
  for (auto& [name, datum] : sample.feed) {
    if (name == mask_name || !datum.is_tensor() || datum.tensor().rank() < 2) continue;
    const Tensor old = datum.tensor();
    if (!std::equal(mask.shape().begin(), mask.shape().end(), old.shape().begin())) continue;
    const Tensor tokens = old.clone().reshaped({mask.size(), old.size() / mask.size()});
    for (std::int64_t i = 0; i < mask.size(); ++i) {
      if (flags[i] == 0) tokens.rows(i, 1).copy_from(tokens.rows(real, 1));
    }
    datum = tokens.reshaped(old.shape());
    has_changed = has_changed || datum.tensor() != old;
  }
  return has_changed ? std::optional(sample) : std::nullopt;
}

}  // namespace

std::string find_padding_mask(const Model& model, const SampleList& samples,
                              const JobContext& context) {
  constexpr std::size_t kSamples = 16;
  if (!samples.state.empty()) return {};
  const SampleList some = samples.some(kSamples);
  std::optional<Runner> runner;
  std::set<std::string> tried;
  for (std::size_t position = 0; position < some.size(); ++position) {
    const Sample sample = some.read(position);
    if (sample.feed.size() < 2) return {};
    for (const auto& [name, datum] : sample.feed) {
      if (tried.contains(name) || !may_be_mask(datum)) continue;
      const std::optional<Sample> changed = with_other_padding(sample, name);
      if (!changed) continue;
      tried.insert(name);
      if (!runner) runner.emplace(with_equal_draws(clone(model)), SessionOptions{context.threads});
      Judge judge(model.graph, {});
      const std::vector<Datum> outputs = runner->run(sample);
      try {
        judge.add(outputs, runner->run(*changed));
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Invalid) throw;
        continue;
      }
      if (all_passed(judge.verdicts())) return name;
    }
  }
  return {};
}

Tensor without_padding(const Tensor& tensor, const Tensor& mask) {
  const Extents& shape = tensor.shape();
  const bool has_tokens = (shape.size() == 3 && Extents{shape[0], shape[1]} == mask.shape()) ||
                          (shape.size() == 2 && shape[0] == mask.size());
  if (!has_tokens || tensor.size() == 0) return tensor;
  const std::vector<float> flags = to_vector<float>(mask);
  const Tensor rows = tensor.reshaped({mask.size(), shape.back()});
  const Tensor kept = Tensor::uninitialized(
      tensor.type(), {mask.size() - std::ranges::count(flags, 0.0F), shape.back()});
  for (std::int64_t i = 0, count = 0; i < mask.size(); ++i) {
    if (flags[i] != 0) kept.rows(count++, 1).copy_from(rows.rows(i, 1));
  }
  return kept;
}

}  // namespace ingot

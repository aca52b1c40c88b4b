#include "compare/kinds/classes.h"

#include <cmath>
#include <numeric>

#include "compare/fidelity.h"
#include "ir/convert.h"

namespace ingot {
namespace {

constexpr std::size_t kTopClasses = 5;
/// Two classes are nearly tied if their probabilities are within a tenth of each other.
constexpr float kTiedLogits = 0.1F;
/// A class this far behind the first is out of the question, and its probability may be rounded
/// away.
constexpr float kHopelessLogits = 14;
/// Of a picture's pixels, only so many have their distributions compared.
constexpr std::int64_t kMostDistributions = 4096;

std::size_t top_of(std::span<const float> scores) {
  return std::ranges::max_element(scores) - scores.begin();
}

/// The classes that come before this one, with ties in the order of their numbers.
std::size_t place_of(std::span<const float> scores, std::size_t wanted) {
  std::size_t ahead = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    ahead += i < wanted ? !(scores[i] < scores[wanted]) : !(scores[i] <= scores[wanted]);
  }
  return ahead;
}

bool are_probabilities(std::span<const float> scores) {
  constexpr double kSlack = 0.02;
  return std::ranges::min(scores) >= 0 &&
         std::abs(std::reduce(scores.begin(), scores.end(), 0.0) - 1) < kSlack;
}

void to_log_probabilities(std::span<float> scores, bool are_probabilities) {
  constexpr float kLeastProbability = 1e-12F;
  if (are_probabilities) {
    for (float& score : scores) score = std::log(std::max(score, kLeastProbability));
  }
  const float top = std::ranges::max(scores);
  double sum = 0;
  for (const float score : scores) sum += std::exp(score - top);
  const auto shift = static_cast<float>(std::log(sum));
  for (float& score : scores) score = (score - top) - shift;
}

/// For each position of [batch, sequence, vocabulary], the token that follows, or else -1.
std::vector<std::int64_t> next_tokens(const Tensor& scores, const Feed* inputs) {
  constexpr std::int64_t kLeastVocabulary = 64;
  if (inputs == nullptr || scores.rank() != 3 || scores.shape()[2] < kLeastVocabulary) return {};
  const std::int64_t length = scores.shape()[1];
  const auto input = [&](std::string_view name) {
    const auto found = inputs->find(name);
    const bool fits = found != inputs->end() && found->second.is_tensor() &&
                      found->second.tensor().shape() == Extents{scores.shape()[0], length};
    return fits ? to_vector<std::int64_t>(found->second.tensor()) : std::vector<std::int64_t>();
  };
  const std::string side = inputs->contains("decoder_input_ids") ? "decoder_" : "";
  const std::vector<std::int64_t> ids = input(side + "input_ids");
  const std::vector<std::int64_t> mask = input(side + "attention_mask");
  std::vector<std::int64_t> next(ids.size(), -1);
  for (std::int64_t i = 1; i < std::ssize(ids); ++i) {
    if (ids[i] >= scores.shape()[2]) return {};
    if (i % length > 0 && (mask.empty() || (mask[i - 1] != 0 && mask[i] != 0)))
      next[i - 1] = ids[i];
  }
  return next;
}

}  // namespace

std::optional<AxisSplit> class_split(const Tensor& tensor, const OutputRole& role) {
  if (!kFloats.contains(tensor.type()) || tensor.size() == 0) return std::nullopt;
  if (holds_scores(tensor))
    return AxisSplit(Extents{tensor.shape()[0], tensor.size() / tensor.shape()[0]}, 1);
  if (!role.class_axis || tensor.rank() < 3) return std::nullopt;
  const AxisSplit split(tensor.shape(), normalize_axis(*role.class_axis, tensor.rank()));
  return split.size > 1 ? std::optional(split) : std::nullopt;
}

void ClassMeter::add(const Tensor& reference, const Tensor& candidate, const Feed* inputs) {
  const std::optional<AxisSplit> split =
      role_.is_binary ? AxisSplit(Extents{reference.size(), 1}, 1) : class_split(reference, role_);
  if (!split || reference.size() == 0) return;
  const Tensor references = convert(reference, ElementType::F32);
  const Tensor candidates = convert(candidate, ElementType::F32);
  classes_ = split->size;
  const std::int64_t decisions = split->outer * split->inner;
  counts_.are_per_sample = reference.rank() == 0 || decisions == reference.shape()[0];
  const bool are_pixels = reference.rank() > 3 && !counts_.are_per_sample;
  const std::int64_t stride = (decisions / kMostDistributions) | 1;
  const std::vector<std::int64_t> next = next_tokens(reference, inputs);

  std::vector<float> expected(std::max<std::int64_t>(split->size, 2));
  std::vector<float> found(expected.size());
  const auto read = [&](const Tensor& all, std::int64_t decision, std::vector<float>& scores) {
    const float* first = &all.bits<float>()[(decision / split->inner * split->size * split->inner) +
                                            (decision % split->inner)];
    for (std::int64_t i = 0; i < split->size; ++i) scores[i] = first[i * split->inner];
    if (role_.is_binary) scores[1] = 1 - scores[0];
  };
  for (std::int64_t decision = 0; decision < decisions; ++decision) {
    read(references, decision, expected);
    read(candidates, decision, found);
    if (decision == 0) counts_.are_probabilities = are_probabilities(expected);
    add_decision(expected, found, are_pixels);
    if (decision % stride != 0) continue;
    to_log_probabilities(expected, counts_.are_probabilities);
    to_log_probabilities(found, counts_.are_probabilities);
    // NaN on one side fails anyway, and on both it tells nothing.
    if (std::isnan(expected[0]) || std::isnan(found[0])) continue;
    add_distribution(expected, found);
    add_leads(expected, found);
    if (std::ssize(next) != decisions || next[decision] < 0) continue;
    surprise_.reference -= expected[next[decision]];
    surprise_.candidate -= found[next[decision]];
    ++surprise_.tokens;
  }
}

void ClassMeter::add_decision(std::span<const float> expected, std::span<const float> found,
                              bool is_pixel) {
  const std::size_t top = top_of(expected);
  const std::size_t picked = top_of(found);
  // Either side of a tie in the reference is right.
  const std::size_t chosen = expected[picked] == expected[top] ? top : picked;
  ++counts_.decisions;
  counts_.agreements += chosen == top;
  if (chosen != top) {
    const float lead = counts_.are_probabilities ? std::log(expected[top] / expected[chosen])
                                                 : expected[top] - expected[chosen];
    counts_.clear_changes += lead > kTiedLogits;
  }
  has_other_winners_ = has_other_winners_ || top != first_winner_.value_or(top);
  first_winner_ = first_winner_.value_or(top);
  if (is_pixel) {
    areas_.resize(std::max(areas_.size(), expected.size()));
    ++areas_[top].in_either;
    ++(chosen == top ? areas_[top].in_both : areas_[chosen].in_either);
  } else if (expected.size() > kTopClasses) {
    ++top5_decisions_;
    top5_agreements_ += chosen == top || place_of(found, top) < kTopClasses;
  }
}

void ClassMeter::add_distribution(std::span<const float> expected, std::span<const float> found) {
  // A class that the candidate rules out counts as a large error, but a finite one.
  constexpr float kLeastLogit = -100;
  double divergence = 0;
  float lowest = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] > -kMaskMagnitude) lowest = std::min(lowest, expected[i]);
    if (expected[i] < kLeastLogit) continue;
    divergence += std::exp(expected[i]) * (expected[i] - std::max(found[i], kLeastLogit));
  }
  counts_.divergence += std::max(divergence, 0.0);
  top_probability_ += std::exp(std::ranges::max(expected));
  logit_range_ -= lowest;
  ++distributions_;
}

void ClassMeter::add_leads(std::span<const float> expected, std::span<const float> found) {
  std::vector<std::size_t> order(expected.size());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t count = std::min(kTopClasses, order.size());
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(count),
                            std::greater(), [&](std::size_t i) { return expected[i]; });
  const auto lead = [&](std::span<const float> scores, std::size_t place) {
    return std::min(scores[order[0]] - scores[order[place]], kHopelessLogits);
  };
  counts_.mean_lead += lead(expected, 1);
  for (std::size_t place = 1; place < count; ++place) {
    if (place > 1 && lead(expected, place) == kHopelessLogits) break;
    counts_.lead_error += std::pow(lead(found, place) - lead(expected, place), 2);
    ++leads_;
  }
}

std::optional<ClassFigures> ClassMeter::result() const {
  const double least_top_probability = role_.is_binary ? 0.9 : 0.25;
  constexpr double kLeastLogitRange = 1.5;
  constexpr double kMostLogitRange = 100;
  constexpr std::int64_t kEnoughForOtherWinners = 8;
  constexpr double kLeastArea = 0.002;
  if (counts_.decisions == 0) return std::nullopt;
  const auto mean = [](double sum, std::int64_t count) {
    return sum / static_cast<double>(std::max<std::int64_t>(count, 1));
  };
  ClassFigures figures = counts_;
  figures.divergence = mean(counts_.divergence, distributions_);
  figures.mean_lead = mean(counts_.mean_lead, distributions_);
  figures.lead_error = std::sqrt(mean(counts_.lead_error, leads_));
  if (top5_decisions_ > 0) figures.top5_agreement = mean(top5_agreements_, top5_decisions_);
  if (surprise_.tokens > 0) {
    figures.perplexities = {std::exp(mean(surprise_.reference, surprise_.tokens)),
                            std::exp(mean(surprise_.candidate, surprise_.tokens)),
                            surprise_.tokens};
  }
  std::vector<double> ious;
  for (const auto& [in_both, in_either] : areas_) {
    if (mean(in_either, counts_.decisions) >= kLeastArea) ious.push_back(mean(in_both, in_either));
  }
  if (!ious.empty()) {
    figures.mean_iou = mean(std::reduce(ious.begin(), ious.end()), std::ssize(ious));
    figures.least_iou = std::ranges::min(ious);
  }
  const double range = mean(logit_range_, distributions_);
  figures.look_like_scores =
      mean(top_probability_, distributions_) >= least_top_probability &&
      range >= kLeastLogitRange && range <= kMostLogitRange &&
      (has_other_winners_ || (counts_.decisions < kEnoughForOtherWinners && !role_.is_binary));
  constexpr std::int64_t kManyClasses = 10;
  figures.are_surely_scores =
      figures.are_probabilities ||
      (classes_ >= kManyClasses && 2 * mean(top_probability_, distributions_) >= 1);
  return figures;
}

}  // namespace ingot

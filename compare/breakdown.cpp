#include "compare/breakdown.h"

#include "ir/convert.h"

namespace ingot {
namespace {

constexpr std::size_t kTopClasses = 5;
constexpr std::size_t kDriftStretches = 6;
/// A last axis up to this long holds a picture's colours.
constexpr std::size_t kMaxColours = 4;

/// The classes that come before this one, with ties in the order of their numbers.
std::size_t place_of(std::span<const double> scores, std::size_t wanted) {
  std::size_t ahead = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    ahead += i < wanted ? !(scores[i] < scores[wanted]) : !(scores[i] <= scores[wanted]);
  }
  return ahead;
}

std::optional<ChannelFidelity> worse(std::optional<ChannelFidelity> a,
                                     std::optional<ChannelFidelity> b) {
  return !a || (b && b->sqnr_db < a->sqnr_db) ? b : a;
}

}  // namespace

PartSums* BreakdownMeter::Channels::open(const Extents& shape, std::int64_t wanted_axis) {
  if (parts.empty()) {
    axis = wanted_axis;
    parts.resize(shape[axis]);
  }
  varies = varies || axis != wanted_axis || std::ssize(parts) != shape[axis];
  return varies ? nullptr : parts.data();
}

std::optional<ChannelFidelity> BreakdownMeter::Channels::pick(
    std::optional<std::size_t> (*choose)(std::span<const PartSums>)) const {
  const std::optional<std::size_t> index =
      varies || parts.size() < 2 ? std::nullopt : choose(parts);
  if (!index) return std::nullopt;
  return ChannelFidelity{parts[*index].fidelity(), axis, static_cast<std::int64_t>(*index)};
}

BreakdownMeter::BreakdownMeter(BreakdownOptions options) : options_(options) {
  if (options.threshold) overlap_ = Overlap{*options.threshold};
}

void BreakdownMeter::add(const Datum& reference, const Datum& candidate, const SampleTag& sample) {
  runs_.push_back({sample.name, rows_.size()});
  rows_.resize(rows_.size() + std::max<std::int64_t>(sample.rows, 1));
  const std::span<PartSums> rows = std::span(rows_).subspan(runs_.back().first_row);
  if (reference.is_tensor() && candidate.is_tensor()) {
    add_tensor(reference.tensor(), candidate.tensor(), rows);
  } else if (reference.is_sequence() && candidate.is_sequence()) {
    const TensorList& expected = reference.sequence().items;
    const TensorList& actual = candidate.sequence().items;
    for (std::size_t i = 0; expected.size() == actual.size() && i < expected.size(); ++i) {
      add_tensor(expected[i], actual[i], rows);
    }
  }
}

void BreakdownMeter::add_tensor(const Tensor& reference, const Tensor& candidate,
                                std::span<PartSums> rows) {
  if (reference.type() != candidate.type() || reference.shape() != candidate.shape() ||
      reference.size() == 0) {
    return;
  }
  const Tensor expected = convert(reference, ElementType::F64);
  const Tensor actual = convert(candidate, ElementType::F64);
  if (overlap_) {
    for (std::int64_t i = 0; i < expected.size(); ++i) {
      const bool in_reference = expected.bits<double>()[i] > overlap_->threshold;
      const bool in_candidate = actual.bits<double>()[i] > overlap_->threshold;
      overlap_->in_reference += in_reference;
      overlap_->in_candidate += in_candidate;
      overlap_->in_both += in_reference && in_candidate;
    }
  }
  if (holds_labels(reference.type())) return;
  add_elements(expected.values<double>(), actual.values<double>());
  add_parts(expected, actual, rows);
  if (kFloats.contains(reference.type()) && !options_.is_state) add_decisions(expected, actual);
}

void BreakdownMeter::add_elements(std::span<const double> expected,
                                  std::span<const double> actual) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(expected[i]) || !std::isfinite(actual[i])) continue;
    const double size = std::abs(expected[i]);
    largest_reference_ = std::max(largest_reference_.value_or(0), size);
    if (size == 0) continue;
    max_rel_error_ = std::max(max_rel_error_.value_or(0), std::abs(actual[i] - expected[i]) / size);
  }
}

void BreakdownMeter::add_parts(const Tensor& reference, const Tensor& candidate,
                               std::span<PartSums> rows) {
  const Extents& shape = reference.shape();
  const std::int64_t size = reference.size();
  const bool has_rows = !shape.empty() && shape[0] == std::ssize(rows);
  const std::int64_t row_size = has_rows ? size / shape[0] : size;
  const std::int64_t line_size = shape.size() >= 2 ? shape.back() : row_size;
  PartSums* last = shape.size() >= 2 ? last_axis_.open(shape, reference.rank() - 1) : nullptr;
  PartSums* second = shape.size() >= 3 ? second_axis_.open(shape, 1) : nullptr;
  const std::span<const double> expected = reference.values<double>();
  const std::span<const double> actual = candidate.values<double>();
  for (std::int64_t start = 0; start < size; start += line_size) {
    PartSums line;
    for (std::int64_t i = 0; i < line_size; ++i) {
      const PartSums element = PartSums::of(expected[start + i], actual[start + i]);
      line.add(element);
      if (last != nullptr) last[i].add(element);
    }
    rows[start / row_size].add(line);
    if (second != nullptr) second[start / (size / shape[0] / shape[1]) % shape[1]].add(line);
  }
}

void BreakdownMeter::add_decisions(const Tensor& reference, const Tensor& candidate) {
  // A FidelityMeter counts the top class of these.
  const bool is_per_row = holds_scores(reference);
  const bool is_per_token =
      !is_per_row && options_.has_token_scores && reference.rank() == 3 && reference.shape()[2] > 1;
  if (!is_per_row && !is_per_token) return;
  const std::int64_t classes =
      is_per_row ? reference.size() / reference.shape()[0] : reference.shape()[2];
  for (std::int64_t start = 0; start < reference.size(); start += classes) {
    const std::span<const double> expected = reference.values<double>().subspan(start, classes);
    const std::span<const double> actual = candidate.values<double>().subspan(start, classes);
    const std::size_t top = std::ranges::max_element(expected) - expected.begin();
    const std::size_t chosen = std::ranges::max_element(actual) - actual.begin();
    // Either side of a tie in the reference is right.
    const bool agrees = chosen == top || expected[chosen] == expected[top];
    tokens_ += is_per_token;
    token_agreements_ += is_per_token && agrees;
    if (expected.size() <= kTopClasses) continue;
    ++top5_decisions_;
    top5_agreements_ += agrees || place_of(actual, top) < kTopClasses;
  }
}

std::optional<SampleFidelity> BreakdownMeter::sample_at(std::optional<std::size_t> row) const {
  if (!row) return std::nullopt;
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, *row, {}, &Run::first_row));
  return SampleFidelity{rows_[*row].fidelity(), static_cast<std::int64_t>(*row), run.name};
}

std::optional<ChannelFidelity> BreakdownMeter::worst_channel() const {
  const std::optional<ChannelFidelity> second = second_axis_.pick(worst_part);
  const std::optional<ChannelFidelity> last = last_axis_.pick(worst_part);
  if (options_.has_token_scores) return last;
  // With three axes, both orders are common.
  if (last_axis_.axis <= 2) return worse(last, second);
  const bool has_colours_last =
      last && last_axis_.parts.size() <= kMaxColours && second_axis_.parts.size() > kMaxColours;
  return has_colours_last ? last : second;
}

std::vector<StepsFidelity> BreakdownMeter::drift() const {
  std::vector<StepsFidelity> stretches;
  const std::size_t count = std::min(kDriftStretches, runs_.size());
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * runs_.size() / count;
    const std::size_t end = (i + 1) * runs_.size() / count;
    const std::size_t end_row = end < runs_.size() ? runs_[end].first_row : rows_.size();
    PartSums sums;
    for (std::size_t row = runs_[first].first_row; row < end_row; ++row) sums.add(rows_[row]);
    stretches.push_back(
        {sums.fidelity(), static_cast<std::int64_t>(first), static_cast<std::int64_t>(end) - 1});
  }
  return stretches;
}

void BreakdownMeter::complete(Fidelity& fidelity) const {
  if (options_.is_state && largest_reference_) fidelity.decisions = fidelity.agreements = 0;
  fidelity.decisions += tokens_;
  fidelity.agreements += token_agreements_;
  if (top5_decisions_ > 0) {
    fidelity.top5_agreement =
        static_cast<double>(top5_agreements_) / static_cast<double>(top5_decisions_);
  }
  fidelity.max_rel_error = max_rel_error_;
  fidelity.near_zero = largest_reference_ && *largest_reference_ < kNearZero;
  fidelity.overlap = overlap_;
  fidelity.worst_sample = sample_at(worst_part(rows_));
  fidelity.ruined_sample = sample_at(ruined_part(rows_));
  fidelity.ruined_channel = worse(second_axis_.pick(ruined_part), last_axis_.pick(ruined_part));
  fidelity.worst_channel = worst_channel();
  if (options_.is_stream && largest_reference_) fidelity.drift = drift();
}

}  // namespace ingot

#include "compare/breakdown.h"

#include "compare/spread.h"
#include "ir/convert.h"

namespace ingot {
namespace {

constexpr std::size_t kDriftStretches = 6;
/// A last axis up to this long holds a picture's colours.
constexpr std::size_t kMaxColours = 4;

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
}

void BreakdownMeter::add_elements(std::span<const double> expected,
                                  std::span<const double> actual) {
  // Negative until an element counts.
  double largest = largest_reference_.value_or(-1);
  double relative = max_rel_error_.value_or(-1);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(expected[i]) || !std::isfinite(actual[i])) continue;
    const double size = std::abs(expected[i]);
    const double error = std::abs(actual[i] - expected[i]);
    largest = std::max(largest, size);
    if (size > 0 && error > relative * size) relative = error / size;
  }
  if (largest >= 0) largest_reference_ = largest;
  if (relative >= 0) max_rel_error_ = relative;
}

void BreakdownMeter::add_parts(const Tensor& reference, const Tensor& candidate,
                               std::span<PartSums> rows) {
  const Extents& shape = reference.shape();
  const std::int64_t size = reference.size();
  const bool has_rows = !shape.empty() && shape[0] == std::ssize(rows);
  const std::int64_t row_size = has_rows ? size / shape[0] : size;
  const std::int64_t line_size = shape.size() >= 2 ? shape.back() : row_size;
  PartSums* last = shape.size() >= 2 ? last_axis_.open(shape, reference.rank() - 1) : nullptr;
  // Tokens at one position have nothing in common.
  const bool has_second = shape.size() >= 3 && !options_.has_token_scores;
  PartSums* second = has_second ? second_axis_.open(shape, 1) : nullptr;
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

SpreadFigures BreakdownMeter::spread() const {
  std::vector<ChannelSums> axes;
  for (const Channels* it : {&second_axis_, &last_axis_}) {
    if (!it->varies && it->parts.size() > 1) axes.push_back({it->axis, it->parts});
  }
  SpreadFigures spread = spread_of(rows_, axes);
  if (auto& worst = spread.worst_sample) worst->name = sample_at(worst->index)->name;
  return spread;
}

void BreakdownMeter::complete(Fidelity& fidelity) const {
  fidelity.max_rel_error = max_rel_error_;
  fidelity.near_zero = largest_reference_ && *largest_reference_ < kNearZero;
  fidelity.overlap = overlap_;
  if (largest_reference_) fidelity.spread = spread();
  fidelity.worst_sample = sample_at(worst_part(rows_));
  fidelity.ruined_sample = sample_at(ruined_part(rows_));
  fidelity.ruined_channel = worse(second_axis_.pick(ruined_part), last_axis_.pick(ruined_part));
  fidelity.worst_channel = worst_channel();
  if (options_.is_stream && largest_reference_) fidelity.drift = drift();
}

}  // namespace ingot

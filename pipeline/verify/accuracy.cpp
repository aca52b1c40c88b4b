#include "pipeline/verify/accuracy.h"

#include "compare/fidelity.h"

namespace ingot {
namespace {

std::optional<std::vector<std::int64_t>> class_of_each_row(const Datum& datum, std::int64_t rows) {
  std::optional<std::vector<std::int64_t>> classes = top_classes(datum);
  return classes && std::ssize(*classes) == rows ? classes : std::nullopt;
}

/// How many classes each row has scores for, or nothing if the tensor holds the classes themselves.
std::optional<std::int64_t> class_count(const Tensor& tensor, std::int64_t rows) {
  return holds_labels(tensor.type()) ? std::nullopt : std::optional(tensor.size() / rows);
}

}  // namespace

std::pair<double, double> Accuracy::difference_interval() const {
  constexpr double kStandardErrors = 1.96;
  // Agresti and Min add half a row to each of the four outcomes, so that a few rows on which the
  // models agree do not pass for certainty.
  const auto count = static_cast<double>(rows + 2);
  const auto net = static_cast<double>(gained - lost);
  const auto changed = static_cast<double>(gained + lost + 1);
  const double margin = kStandardErrors * std::sqrt(changed - (net * net / count));
  return {std::max((net - margin) / count, -1.0), std::min((net + margin) / count, 1.0)};
}

std::optional<std::string> Accuracy::failure() const {
  if (100 * (lost - gained) <= rows || difference_interval().second >= 0) return std::nullopt;
  return formatted("accuracy drops by {:.1f} points, which is no chance",
                   100 * (original - candidate));
}

bool Accuracy::is_at_chance() const {
  constexpr std::int64_t kLeastRows = 8;
  constexpr double kStandardErrors = 3;
  const double doubt =
      kStandardErrors * std::sqrt(chance * (1 - chance) / static_cast<double>(rows));
  return rows >= kLeastRows && original <= chance + doubt && original < (1 + chance) / 2;
}

AccuracyMeter::AccuracyMeter(std::vector<std::int64_t> labels,
                             const std::vector<std::string>& output_names)
    : labels_(std::move(labels)) {
  for (const std::string& name : output_names) tallies_.push_back({tallies_.size(), name});
}

void AccuracyMeter::add(const Sample& sample, std::span<const Datum> original,
                        std::span<const Datum> candidate) {
  if (sample.rows == 0) return;
  std::vector<std::int64_t> labels;
  for (std::int64_t row = 0; row < sample.rows; ++row) labels.push_back(labels_.at(rows_ + row));
  const auto [lowest, highest] = std::ranges::minmax(labels);

  std::string obstacle = "--labels needs an output with class scores or a class for each row";
  std::vector<Tally> fitting;
  for (Tally& tally : tallies_) {
    const auto expected = class_of_each_row(original[tally.output], sample.rows);
    if (!expected) continue;
    const auto classes = class_count(original[tally.output].tensor(), sample.rows);
    if (classes && (lowest < 0 || highest >= *classes)) {
      obstacle =
          formatted("the sample {} has the label {}, but the output {} has only {} classes",
                    quote(sample.name), lowest < 0 ? lowest : highest, quote(tally.name), *classes);
      continue;
    }
    const auto actual = class_of_each_row(candidate[tally.output], sample.rows);
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const bool was_right = (*expected)[row] == labels[row];
      const bool is_right = actual && (*actual)[row] == labels[row];
      ++tally.answers[(*expected)[row]];
      tally.original_right += was_right;
      tally.lost += was_right && !is_right;
      tally.gained += is_right && !was_right;
    }
    fitting.push_back(std::move(tally));
  }
  require(!fitting.empty(), "{}", obstacle);
  tallies_ = std::move(fitting);
  rows_ += sample.rows;
}

Accuracy AccuracyMeter::result() const {
  const Tally& best = *std::ranges::max_element(tallies_, {}, &Tally::original_right);
  const auto rows = static_cast<double>(rows_);
  double chance = 0;
  for (const std::int64_t label : std::span(labels_).first(rows_)) {
    const auto answers = best.answers.find(label);
    if (answers != best.answers.end())
      chance += static_cast<double>(answers->second) / (rows * rows);
  }
  return {best.name,
          rows_,
          static_cast<double>(best.original_right) / rows,
          static_cast<double>(best.original_right - best.lost + best.gained) / rows,
          best.lost,
          best.gained,
          chance};
}

}  // namespace ingot

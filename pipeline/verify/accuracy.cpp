#include "pipeline/verify/accuracy.h"

#include "ir/compare/fidelity.h"

namespace ingot {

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

void AccuracyMeter::add(const Sample& sample, std::span<const Datum> original,
                        std::span<const Datum> candidate) {
  const auto classes_in = [&](const Datum& datum) {
    std::optional<std::vector<std::int64_t>> classes = top_classes(datum);
    return classes && std::ssize(*classes) == sample.rows ? classes : std::nullopt;
  };
  for (std::size_t i = 0; !output_ && i < original.size(); ++i) {
    if (classes_in(original[i])) output_ = i;
  }
  const auto expected = output_ ? classes_in(original[*output_]) : std::nullopt;
  require(expected.has_value(),
          "--labels needs an output with class scores or a class for each row");

  const Tensor& scores = original[*output_].tensor();
  for (std::int64_t row = 0; !holds_labels(scores.type()) && row < sample.rows; ++row) {
    const std::int64_t label = labels_.at(rows_ + row);
    require(label >= 0 && label < scores.size() / sample.rows,
            "the sample {} has the label {}, but the output {} has only {} classes",
            quote(sample.name), label, quote(output_names_[*output_]), scores.size() / sample.rows);
  }
  const auto actual = classes_in(candidate[*output_]);
  for (std::int64_t row = 0; row < sample.rows; ++row) {
    const std::int64_t label = labels_.at(rows_ + row);
    const bool was_right = (*expected)[row] == label;
    const bool is_right = actual && (*actual)[row] == label;
    original_right_ += was_right;
    lost_ += was_right && !is_right;
    gained_ += is_right && !was_right;
  }
  rows_ += sample.rows;
}

Accuracy AccuracyMeter::result() const {
  const auto rows = static_cast<double>(rows_);
  return {output_names_.at(output_.value()),
          rows_,
          static_cast<double>(original_right_) / rows,
          static_cast<double>(original_right_ - lost_ + gained_) / rows,
          lost_,
          gained_};
}

}  // namespace ingot

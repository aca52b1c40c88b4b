#include "pipeline/verify/accuracy.h"

#include "pipeline/verify/fidelity.h"

namespace ingot {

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
  original_right_ += count_right(*expected);
  if (const auto actual = classes_in(candidate[*output_])) candidate_right_ += count_right(*actual);
  rows_ += sample.rows;
}

std::int64_t AccuracyMeter::count_right(const std::vector<std::int64_t>& classes) const {
  std::int64_t right = 0;
  for (std::size_t row = 0; row < classes.size(); ++row) {
    right += classes[row] == labels_.at(rows_ + row);
  }
  return right;
}

Accuracy AccuracyMeter::result() const {
  const auto rows = static_cast<double>(rows_);
  return {output_names_.at(output_.value()), rows_, static_cast<double>(original_right_) / rows,
          static_cast<double>(candidate_right_) / rows};
}

}  // namespace ingot

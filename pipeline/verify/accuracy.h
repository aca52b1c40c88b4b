// Top-1 accuracy of a model and of its original, against the user's labels.
#pragma once

#include "importer/samples/sample_source.h"

namespace ingot {

struct Accuracy {
  std::string output;
  std::int64_t rows = 0;
  /// Fractions of the rows.
  double original = 0;
  double candidate = 0;
  /// The rows that only the original gets right, and those that only the candidate does.
  std::int64_t lost = 0;
  std::int64_t gained = 0;

  /// The 95% confidence interval of `candidate - original`. Both saw the same rows, so only those
  /// on which they differ add to its width.
  std::pair<double, double> difference_interval() const;
};

/// Scores the first output that holds class scores or one label for each row.
class AccuracyMeter {
 public:
  /// One label for each row of each sample in turn.
  AccuracyMeter(std::vector<std::int64_t> labels, std::vector<std::string> output_names)
      : labels_(std::move(labels)), output_names_(std::move(output_names)) {}

  /// Raises Invalid if no output fits, or a label is no class of it.
  void add(const Sample& sample, std::span<const Datum> original, std::span<const Datum> candidate);
  Accuracy result() const;

 private:
  std::vector<std::int64_t> labels_;
  std::vector<std::string> output_names_;
  std::optional<std::size_t> output_;
  std::int64_t rows_ = 0;
  std::int64_t original_right_ = 0;
  std::int64_t lost_ = 0;
  std::int64_t gained_ = 0;
};

}  // namespace ingot

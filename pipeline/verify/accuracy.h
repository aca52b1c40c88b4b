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
  std::int64_t count_right(const std::vector<std::int64_t>& classes) const;

  std::vector<std::int64_t> labels_;
  std::vector<std::string> output_names_;
  std::optional<std::size_t> output_;
  std::int64_t rows_ = 0;
  std::int64_t original_right_ = 0;
  std::int64_t candidate_right_ = 0;
};

}  // namespace ingot

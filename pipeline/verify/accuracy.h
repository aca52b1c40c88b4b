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
  /// What the original would get right if its answers were shuffled.
  double chance = 0;

  /// The 95% confidence interval of `candidate - original`. Both saw the same rows, so only those
  /// on which they differ add to its width.
  std::pair<double, double> difference_interval() const;

  /// The loss in words, if it is over a point and its interval lies below zero.
  std::optional<std::string> failure() const;
  bool is_at_chance() const;
};

/// Scores every output that holds class scores or one label for each row.
class AccuracyMeter {
 public:
  /// One label for each row of each sample in turn.
  AccuracyMeter(std::vector<std::int64_t> labels, const std::vector<std::string>& output_names);

  /// Raises Invalid once no output is left of which every label is a class.
  void add(const Sample& sample, std::span<const Datum> original, std::span<const Datum> candidate);
  /// Of the output on which the original does best, since an embedding looks like scores too.
  Accuracy result() const;

 private:
  struct Tally {
    std::size_t output = 0;
    std::string name;
    std::int64_t original_right = 0;
    std::int64_t lost = 0;
    std::int64_t gained = 0;
    /// How often the original chose each class.
    std::map<std::int64_t, std::int64_t> answers;
  };

  std::vector<std::int64_t> labels_;
  /// Of the outputs that have fitted the labels so far.
  std::vector<Tally> tallies_;
  std::int64_t rows_ = 0;
};

}  // namespace ingot

// Compares class scores: of a sample, of each token, or of each pixel.
#pragma once

#include "compare/kinds/kind.h"
#include "ir/datum.h"

namespace ingot {

struct Perplexities {
  double reference = 0;
  double candidate = 0;
  std::int64_t tokens = 0;
};

struct ClassFigures {
  std::int64_t decisions = 0;
  std::int64_t agreements = 0;
  /// The changed decisions that were no near ties in the reference.
  std::int64_t clear_changes = 0;
  /// The share in which the reference's top class is among the candidate's first five.
  std::optional<double> top5_agreement;
  /// The mean Kullback-Leibler divergence of a decision, in nats.
  double divergence = 0;
  /// In logits: the top class's mean lead, and the root mean square error of its leads over the
  /// next few classes. Their ratio predicts the agreement from fewer samples than counting needs.
  double mean_lead = 0;
  double lead_error = 0;
  /// For pixels, over the classes that have more than a few: the mean IoU, and the lowest.
  std::optional<double> mean_iou;
  double least_iou = 1;
  /// For a language model.
  std::optional<Perplexities> perplexities;
  bool are_per_sample = false;
  bool are_probabilities = false;
  /// The reference favours a class as a trained classifier does, and not always the same one.
  bool look_like_scores = false;
  /// Little else would favour one of so many so clearly.
  bool are_surely_scores = false;
};

/// Where a float tensor has its classes, if it has two or more.
std::optional<AxisSplit> class_split(const Tensor& tensor, const OutputRole& role);

class ClassMeter {
 public:
  explicit ClassMeter(const OutputRole& role) : role_(role) {}

  /// Of one shape. `inputs` may be null; a language model's hold the tokens to predict.
  void add(const Tensor& reference, const Tensor& candidate, const Feed* inputs);
  /// Nothing if there was no decision.
  std::optional<ClassFigures> result() const;

 private:
  struct Areas {
    std::int64_t in_both = 0;
    std::int64_t in_either = 0;
  };

  void add_decision(std::span<const float> expected, std::span<const float> found, bool is_pixel);
  /// These take the logarithms of probabilities.
  void add_distribution(std::span<const float> expected, std::span<const float> found);
  void add_leads(std::span<const float> expected, std::span<const float> found);

  OutputRole role_;
  ClassFigures counts_;
  std::int64_t classes_ = 0;
  std::int64_t top5_decisions_ = 0;
  std::int64_t top5_agreements_ = 0;
  std::vector<Areas> areas_;
  std::optional<std::size_t> first_winner_;
  bool has_other_winners_ = false;
  /// Sums over the decisions whose distributions were compared.
  std::int64_t distributions_ = 0;
  double top_probability_ = 0;
  double logit_range_ = 0;
  std::int64_t leads_ = 0;
  /// Negative logarithms of the next tokens' probabilities.
  Perplexities surprise_;
};

}  // namespace ingot

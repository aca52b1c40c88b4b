// Compares detections: boxes are matched by class and overlap, with the reference's as the truth.
#pragma once

#include "compare/kinds/boxes.h"

namespace ingot {

/// A box just above the threshold that has no match counts on neither side.
struct DetectionFigures {
  double threshold = 0;
  /// The reference's, and those of them with a match at an overlap of 0.5, and of 0.9.
  std::int64_t boxes = 0;
  std::int64_t kept = 0;
  std::int64_t kept_closely = 0;
  /// Of those with a match.
  double mean_overlap = 1;
  /// The candidate's that have no match.
  std::int64_t added = 0;
  /// Over the classes and the overlaps from 0.5 to 0.95, as in COCO.
  double mean_precision = 1;
  /// The highest score of a box without a match, on either side.
  double surest_change = 0;
};

/// A row of the reference's list, and the candidate's that matches it.
using RowPairs = std::vector<std::pair<std::int64_t, std::int64_t>>;

/// The boxes of the first picture that a user would see, highest score first. `example` is as for
/// `read_boxes`.
std::vector<Box> visible_boxes(const Detector& detector, std::span<const Datum> outputs,
                               std::span<const Datum> example);

/// Whether one of the others has its class, and about its score and place.
bool has_match(const Box& box, const std::vector<Box>& others);

class DetectionMeter {
 public:
  DetectionMeter(Detector detector, std::optional<double> threshold);

  const Detector& detector() const { return detector_; }

  /// Takes all outputs of both models. Nothing if they are not of one form.
  std::optional<RowPairs> add(std::span<const Datum> reference, std::span<const Datum> candidate);
  DetectionFigures result() const;

 private:
  /// A box of either side, or a pair. A side that lacks it has the score 0.
  struct Outcome {
    std::int64_t label;
    float expected;
    float found;
    float overlap;
  };

  void add_picture(std::vector<Box> expected, std::vector<Box> found, RowPairs& pairs);
  DetectionFigures figures_above(double threshold) const;

  Detector detector_;
  double threshold_;
  std::vector<Outcome> outcomes_;
};

}  // namespace ingot

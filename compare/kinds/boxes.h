// Reads boxes from the forms in which detectors give them.
#pragma once

#include <array>
#include <optional>

#include "ir/datum.h"

namespace ingot {

/// What has picked an output's rows from a larger set, from the weakest sign of a detector up.
enum class Picking { None, TopK, CentreSuppression, CornerSuppression };

struct Box {
  /// The low corner, then the high one.
  std::array<float, 4> corners{};
  float score = 0;
  std::int64_t label = 0;
  /// Its place in the output, with the pictures one after another.
  std::int64_t row = 0;
};

/// Which outputs hold a model's detections, by their indices, and in which form.
struct Detector {
  enum class Scoring { Probabilities, Logits, Softmax, WithObjectness };

  std::size_t boxes = 0;
  std::optional<std::size_t> scores;
  std::optional<std::size_t> labels;
  /// The rest of a list's outputs, such as masks and a count.
  std::vector<std::size_t> others;
  /// Its rows are the chosen boxes, in any number and order. Otherwise each row is one anchor, with
  /// a score for each class.
  bool is_list = false;
  /// A box is a centre and a size. Nothing if the values have to tell.
  std::optional<bool> has_centres;

  /// For anchors: whether they lie along the last axis of the output with the scores.
  bool has_anchors_last = false;
  Scoring scoring = Scoring::Probabilities;
  /// The class that stands for no object.
  std::optional<std::int64_t> background;

  bool has(std::size_t output) const;
  /// The score from which a box counts, unless the user says otherwise.
  float usual_threshold() const;
};

/// An output that may belong to a detector.
struct DetectorPart {
  std::size_t index;
  std::string name;
  Tensor tensor;
  Picking selection;
  /// Its name or its node speak for boxes.
  bool is_likely;
};

std::optional<Detector> find_detector(std::vector<DetectorPart> parts);

/// The axes of a list's output of boxes that count its rows.
Extents row_axes(const Detector& detector, std::span<const Datum> outputs);

/// The boxes of each picture. Of anchors, only those with at least `least_score`. `example` are
/// outputs of the same model from which to tell the order of a list's columns. Nothing if the
/// outputs do not have the detector's form.
std::optional<std::vector<std::vector<Box>>> read_boxes(const Detector& detector,
                                                        std::span<const Datum> outputs,
                                                        std::span<const Datum> example,
                                                        float least_score);

}  // namespace ingot

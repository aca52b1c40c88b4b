// Tells from a model's outputs whether it is a detector, and of which form.
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "compare/fidelity.h"
#include "compare/kinds/box_columns.h"
#include "compare/kinds/boxes.h"
#include "ir/convert.h"

namespace ingot {
namespace {

bool is_float(const DetectorPart& part) { return kFloats.contains(part.tensor.type()); }

bool is_suppressed(const DetectorPart& part) { return part.selection > Picking::TopK; }

bool holds_listed_boxes(const DetectorPart& part, const std::vector<DetectorPart>& parts) {
  const Tensor& tensor = part.tensor;
  if (!is_float(part) || tensor.rank() < 2 || tensor.rank() > 4) return false;
  const std::int64_t width = tensor.shape().back();
  if (width < 4 || width > kMostListColumns) return false;
  const BoxTable rows(tensor, false);
  if (width > 4) {
    const std::optional<ListColumns> columns = list_columns(rows);
    // Without a selection, a column of classes is all that tells a list from anchors.
    return is_suppressed(part) || (columns && (part.is_likely || part.selection != Picking::None) &&
                                   (columns->label || part.selection != Picking::None));
  }
  const auto holds_labels_of_rows = [&](const DetectorPart& other) {
    return holds_labels(other.tensor.type()) && other.tensor.size() == rows.rows;
  };
  return is_suppressed(part) || (part.is_likely &&
                                 (part.selection != Picking::None || tensor.rank() == 2 ||
                                  std::ranges::any_of(parts, holds_labels_of_rows)) &&
                                 (tensor.rank() > 2 || parts.size() > 2) && has_centres(rows, 0));
}

/// NonMaxSuppression's own result: a picture, a class and an anchor for each box.
bool holds_indices(const DetectorPart& part) {
  return is_suppressed(part) && holds_labels(part.tensor.type()) && part.tensor.rank() == 2 &&
         part.tensor.shape()[1] == 3;
}

Detector list_around(const DetectorPart& boxes, const std::vector<DetectorPart>& parts) {
  Detector detector{.boxes = boxes.index, .is_list = true};
  const Extents rows(boxes.tensor.shape().begin(), boxes.tensor.shape().end() - 1);
  for (const DetectorPart& part : parts) {
    if (&part == &boxes || (part.selection == Picking::None) != (boxes.selection == Picking::None))
      continue;
    const bool has_one_for_each = part.tensor.size() == element_count(rows) &&
                                  !mentions(part.name, "num") && !mentions(part.name, "count") &&
                                  boxes.tensor.shape().back() == 4;
    const bool names_classes = !is_float(part) || mentions(part.name, "label") ||
                               (mentions(part.name, "class") && !mentions(part.name, "score"));
    std::optional<std::size_t>& place = names_classes ? detector.labels : detector.scores;
    if (has_one_for_each && !place) {
      place = part.index;
    } else {
      detector.others.push_back(part.index);
    }
  }
  // NonMaxSuppression takes any two opposite corners.
  if (boxes.selection == Picking::CornerSuppression) detector.has_centres = false;
  return detector;
}

/// The first or the last class, if it wins a large share of the anchors.
std::optional<std::int64_t> background_of(const BoxTable& scores) {
  std::vector<std::int64_t> wins(scores.columns);
  for (std::int64_t row = 0; row < scores.rows; ++row) {
    std::int64_t top = 0;
    for (std::int64_t i = 1; i < scores.columns; ++i)
      top = scores(row, i) > scores(row, top) ? i : top;
    ++wins[top];
  }
  const std::int64_t best = wins.front() > wins.back() ? 0 : scores.columns - 1;
  return scores.columns > 1 && 3 * wins[best] > scores.rows ? std::optional(best) : std::nullopt;
}

/// With a column for any object at all, those for the classes are high on empty anchors too.
bool has_objectness(const BoxTable& anchors) {
  constexpr float kHigh = 0.1F;
  std::int64_t empty = 0;
  for (std::int64_t row = 0; row < anchors.rows; ++row) {
    float top = 0;
    for (std::int64_t i = 5; i < anchors.columns; ++i) top = std::max(top, anchors(row, i));
    empty += top > kHigh && anchors(row, 4) < kHigh;
  }
  return 2 * empty > anchors.rows;
}

/// One output with a box and then the scores for each anchor, as YOLO has.
std::optional<Detector> joined_anchors(const DetectorPart& part) {
  constexpr float kBeyondScores = 1.5F;
  const Tensor& tensor = part.tensor;
  if (!is_float(part) || tensor.rank() != 3 || tensor.size() == 0) return std::nullopt;
  const bool has_more_last = tensor.shape()[2] > tensor.shape()[1];
  for (const bool has_anchors_last : {has_more_last, !has_more_last}) {
    const BoxTable anchors(tensor, has_anchors_last);
    if (anchors.columns <= 4 || !anchors.is_within(4, anchors.columns, 0, 1) ||
        !(part.is_likely || !anchors.is_within(0, 4, -kBeyondScores, kBeyondScores))) {
      continue;
    }
    const std::optional<bool> centres = has_centres(anchors, 0);
    if (!centres) continue;
    return Detector{.boxes = part.index,
                    .has_centres = centres,
                    .has_anchors_last = has_anchors_last,
                    .scoring = !has_anchors_last && has_objectness(anchors)
                                   ? Detector::Scoring::WithObjectness
                                   : Detector::Scoring::Probabilities};
  }
  return std::nullopt;
}

/// One output with a box for each anchor and one with its scores, as DETR and SSD have.
std::optional<Detector> split_anchors(const DetectorPart& boxes, const DetectorPart& scores) {
  const Extents& shape = boxes.tensor.shape();
  const Extents& other = scores.tensor.shape();
  if (!is_float(boxes) || !is_float(scores) || shape.size() != 3 || shape[2] != 4 ||
      other.size() != 3 || boxes.tensor.size() == 0 || scores.tensor.size() == 0 ||
      other[0] != shape[0] || (other[1] != shape[1] && other[2] != shape[1])) {
    return std::nullopt;
  }
  Detector detector{.boxes = boxes.index,
                    .scores = scores.index,
                    .has_centres = has_centres(BoxTable(boxes.tensor, false), 0),
                    .has_anchors_last = other[1] != shape[1]};
  const BoxTable values(scores.tensor, detector.has_anchors_last);
  const bool are_logits = !values.is_within(0, values.columns, 0, 1);
  if (!detector.has_centres || (are_logits && !boxes.is_likely)) return std::nullopt;
  double sum = 0;
  for (std::int64_t i = 0; i < values.columns; ++i) sum += values(0, i);
  constexpr double kSlack = 0.01;
  if (are_logits || std::abs(sum - 1) < kSlack) detector.background = background_of(values);
  if (are_logits) {
    detector.scoring = detector.background ? Detector::Scoring::Softmax : Detector::Scoring::Logits;
  }
  return detector;
}

}  // namespace

bool Detector::has(std::size_t output) const {
  return output == boxes || output == scores || output == labels ||
         std::ranges::count(others, output) > 0;
}

float Detector::usual_threshold() const { return background ? 0.5F : 0.25F; }

std::optional<Detector> find_detector(std::vector<DetectorPart> parts) {
  std::ranges::stable_sort(parts, std::greater(),
                           [](const DetectorPart& it) { return mentions(it.name, "box"); });
  for (const DetectorPart& part : parts) {
    if (holds_listed_boxes(part, parts)) return list_around(part, parts);
  }
  // Several such outputs are the offsets of each level, which only the user's code can decode.
  const auto holds_offsets = [](const DetectorPart& it) {
    return it.tensor.rank() == 3 && it.tensor.shape()[2] == 4;
  };
  if (std::ranges::count_if(parts, holds_offsets) > 2) return std::nullopt;
  for (const DetectorPart& part : parts) {
    if (holds_indices(part)) return Detector{.boxes = part.index, .is_list = true};
    for (const DetectorPart& other : parts) {
      if (&other == &part) continue;
      if (std::optional<Detector> detector = split_anchors(part, other)) return detector;
    }
    if (std::optional<Detector> detector = joined_anchors(part)) return detector;
  }
  return std::nullopt;
}

}  // namespace ingot

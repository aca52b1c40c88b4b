#include "compare/kinds/boxes.h"

#include <cmath>
#include <utility>

#include "compare/kinds/box_columns.h"
#include "ir/convert.h"

namespace ingot {
namespace {

using Pictures = std::vector<std::vector<Box>>;

/// What a box without a score gets: it counts, but is not sure.
constexpr float kUnknownScore = 0.5F;

std::array<float, 4> corners_at(const BoxTable& matrix, std::int64_t row, std::int64_t first,
                                bool has_centres) {
  std::array<float, 4> corners{};
  for (std::int64_t axis = 0; axis < 2; ++axis) {
    const float a = matrix(row, first + axis);
    const float b = matrix(row, first + axis + 2);
    const float one = has_centres ? a - (b / 2) : a;
    const float other = has_centres ? a + (b / 2) : b;
    corners[axis] = std::min(one, other);
    corners[axis + 2] = std::max(one, other);
  }
  return corners;
}

std::int64_t whole(float value) { return std::abs(value) < 1e9F ? std::lround(value) : -1; }

/// Each is a class of its own, so that only equal ones match.
Pictures read_indices(const Tensor& indices) {
  constexpr std::uint64_t kMix = 1'000'003;
  const std::vector<std::uint64_t> values = to_vector<std::uint64_t>(indices);
  Pictures pictures(1);
  for (std::size_t i = 0; i < values.size(); i += 3) {
    const std::uint64_t key = (((values[i] * kMix) + values[i + 1]) * kMix) + values[i + 2];
    pictures[0].push_back(
        {{0, 0, 1, 1}, kUnknownScore, static_cast<std::int64_t>(key), std::ssize(pictures[0])});
  }
  return pictures;
}

std::optional<Pictures> read_list(const Detector& detector, std::span<const Datum> outputs,
                                  std::span<const Datum> example) {
  constexpr std::int64_t kLabelsInPicture = std::int64_t{1} << 32;
  const Tensor& tensor = outputs[detector.boxes].tensor();
  if (!kFloats.contains(tensor.type())) return read_indices(tensor);
  const BoxTable list(tensor, false);
  const BoxTable shown(example[detector.boxes].tensor(), false);
  const BoxTable& telling = shown.rows > 0 ? shown : list;
  const ListColumns columns = list_columns(telling).value_or(ListColumns());
  const bool centres =
      detector.has_centres.value_or(has_centres(telling, columns.box).value_or(false));
  const auto column = [&](std::optional<std::size_t> output, std::optional<std::int64_t> index,
                          float otherwise) {
    if (output) return to_vector<float>(outputs[*output].tensor());
    std::vector<float> values(list.rows, otherwise);
    for (std::int64_t row = 0; index && row < list.rows; ++row) values[row] = list(row, *index);
    return values;
  };
  const std::vector<float> scores = column(detector.scores, columns.score, kUnknownScore);
  const std::vector<float> labels = column(detector.labels, columns.label, 0);
  const std::vector<float> owners = column(std::nullopt, columns.picture, 0);
  if (std::ssize(scores) != list.rows || std::ssize(labels) != list.rows) return std::nullopt;
  Pictures pictures(list.pictures);
  for (std::int64_t row = 0; row < list.rows; ++row) {
    const Box box{corners_at(list, row, columns.box, centres), scores[row],
                  (whole(owners[row]) * kLabelsInPicture) + whole(labels[row]), row};
    // Lists of a fixed length are filled up with empty rows.
    if (box.score > 0 && box.corners != Box().corners)
      pictures[row / list.rows_in_picture].push_back(box);
  }
  return pictures;
}

void to_probabilities(std::vector<float>& scores, Detector::Scoring scoring) {
  if (scoring == Detector::Scoring::Logits) {
    for (float& score : scores) score = 1 / (1 + std::exp(-score));
  } else if (scoring == Detector::Scoring::Softmax) {
    const float top = std::ranges::max(scores);
    float sum = 0;
    for (float& score : scores) sum += score = std::exp(score - top);
    for (float& score : scores) score /= sum;
  } else if (scoring == Detector::Scoring::WithObjectness) {
    const float objectness = std::exchange(scores.front(), 0.0F);
    for (float& score : scores) score *= objectness;
  }
}

std::optional<Pictures> read_anchors(const Detector& detector, std::span<const Datum> outputs,
                                     float least_score) {
  const BoxTable boxes(outputs[detector.boxes].tensor(),
                       detector.has_anchors_last && !detector.scores);
  const BoxTable values =
      detector.scores ? BoxTable(outputs[*detector.scores].tensor(), detector.has_anchors_last)
                      : boxes;
  const std::int64_t first = detector.scores ? 0 : 4;
  if (values.rows != boxes.rows || values.columns <= first) return std::nullopt;
  Pictures pictures(boxes.pictures);
  std::vector<float> scores(values.columns - first);
  for (std::int64_t row = 0; row < boxes.rows; ++row) {
    for (std::int64_t i = 0; i < std::ssize(scores); ++i) scores[i] = values(row, first + i);
    to_probabilities(scores, detector.scoring);
    for (std::int64_t label = 0; label < std::ssize(scores); ++label) {
      if (!(scores[label] >= least_score) || label == detector.background) continue;
      pictures[row / boxes.rows_in_picture].push_back(
          {corners_at(boxes, row, 0, *detector.has_centres), scores[label], label, row});
    }
  }
  return pictures;
}

}  // namespace

Extents row_axes(const Detector& detector, std::span<const Datum> outputs) {
  const Extents& shape = outputs[detector.boxes].tensor().shape();
  return {shape.begin(), shape.end() - 1};
}

std::optional<Pictures> read_boxes(const Detector& detector, std::span<const Datum> outputs,
                                   std::span<const Datum> example, float least_score) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!detector.has(i)) continue;
    if (!outputs[i].is_tensor() || !example[i].is_tensor()) return std::nullopt;
    const Tensor& tensor = outputs[i].tensor();
    const Tensor& other = example[i].tensor();
    const bool has_table = i == detector.boxes || !detector.is_list;
    if (tensor.type() != other.type() || tensor.rank() != other.rank() ||
        (has_table && (tensor.rank() < 2 || tensor.shape().back() != other.shape().back() ||
                       tensor.shape().back() < (kFloats.contains(tensor.type()) ? 1 : 3)))) {
      return std::nullopt;
    }
  }
  return detector.is_list ? read_list(detector, outputs, example)
                          : read_anchors(detector, outputs, least_score);
}

}  // namespace ingot

#include "compare/kinds/detections.h"

#include <cmath>
#include <map>
#include <ranges>

namespace ingot {
namespace {

constexpr float kLeastOverlap = 0.5F;
constexpr float kCloseOverlap = 0.9F;
/// A box whose score changes by more is another box.
constexpr float kMostScoreChange = 0.25F;
/// A score this near the threshold may fall on either side of it.
constexpr double kBorder = 0.1;
/// Of a picture's anchors, those that are judged, and those among which their matches are sought.
constexpr std::size_t kMostJudged = 100;
constexpr std::size_t kMostSought = 3000;

float area_of(const std::array<float, 4>& it) {
  return std::max(it[2] - it[0], 0.0F) * std::max(it[3] - it[1], 0.0F);
}

/// Intersection over union. Each side is widened a little, so that thin boxes can match too.
float overlap_of(const Box& a, const Box& b, float widening) {
  const auto widened = [&](const std::array<float, 4>& it) {
    return std::array{it[0] - widening, it[1] - widening, it[2] + widening, it[3] + widening};
  };
  const std::array one = widened(a.corners);
  const std::array other = widened(b.corners);
  const float both = area_of({std::max(one[0], other[0]), std::max(one[1], other[1]),
                              std::min(one[2], other[2]), std::min(one[3], other[3])});
  return a.corners == b.corners ? 1 : both / (area_of(one) + area_of(other) - both);
}

/// A box that is thinner than this share of the picture is widened to it.
float widening_for(const Box& box, float extent) {
  constexpr float kThinnest = 0.04F;
  const float side = std::min(box.corners[2] - box.corners[0], box.corners[3] - box.corners[1]);
  return std::max((kThinnest * extent) - side, 0.0F) / 2;
}

/// Of anchors in descending order of score, those that non-maximum suppression leaves.
std::vector<Box> suppressed(const std::vector<Box>& anchors, double threshold) {
  std::vector<Box> kept;
  for (const Box& box : anchors) {
    if (box.score < threshold || kept.size() == kMostJudged) break;
    const auto hides = [&](const Box& it) {
      return it.label == box.label && overlap_of(it, box, 0) > kLeastOverlap;
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(box);
  }
  return kept;
}

struct Match {
  std::size_t index;
  float overlap;
};

std::optional<Match> best_match(const Box& box, const std::vector<Box>& others, float extent) {
  std::optional<Match> best;
  for (std::size_t i = 0; i < others.size(); ++i) {
    const Box& other = others[i];
    if (other.label != box.label || std::abs(other.score - box.score) > kMostScoreChange) continue;
    const float overlap = overlap_of(box, other, widening_for(box, extent));
    if (overlap >= kLeastOverlap && (!best || overlap > best->overlap)) best = {i, overlap};
  }
  return best;
}

/// One class's boxes of the candidate, each with its overlap, and how many the reference has.
struct ClassOutcomes {
  std::vector<std::pair<float, float>> found;
  std::int64_t boxes = 0;

  /// `found` is in descending order of score.
  double average_precision(float least_overlap) const {
    std::vector<double> precisions;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].second >= least_overlap)
        precisions.push_back(static_cast<double>(precisions.size() + 1) /
                             static_cast<double>(i + 1));
    }
    double sum = 0;
    double best = 0;
    for (const double precision : std::views::reverse(precisions))
      sum += best = std::max(best, precision);
    return sum / static_cast<double>(boxes);
  }
};

double mean_precision(std::map<std::int64_t, ClassOutcomes>& classes) {
  constexpr int kOverlaps = 10;
  constexpr float kOverlapStep = 0.05F;
  std::erase_if(classes, [](const auto& entry) { return entry.second.boxes == 0; });
  double sum = 0;
  for (auto& [label, outcomes] : classes) {
    std::ranges::sort(outcomes.found, std::greater());
    for (int step = 0; step < kOverlaps; ++step)
      sum += outcomes.average_precision(kLeastOverlap + (kOverlapStep * step));
  }
  return classes.empty() ? 1 : sum / static_cast<double>(kOverlaps * classes.size());
}

}  // namespace

std::vector<Box> visible_boxes(const Detector& detector, std::span<const Datum> outputs,
                               std::span<const Datum> example) {
  const float threshold = detector.usual_threshold();
  auto pictures = read_boxes(detector, outputs, example, threshold);
  if (!pictures || pictures->empty()) return {};
  std::vector<Box>& boxes = pictures->front();
  std::erase_if(boxes, [&](const Box& box) { return box.score < threshold; });
  std::ranges::stable_sort(boxes, std::greater(), &Box::score);
  boxes.resize(std::min(boxes.size(), detector.is_list ? kMostJudged : kMostSought));
  return detector.is_list ? boxes : suppressed(boxes, threshold);
}

bool has_match(const Box& box, const std::vector<Box>& others) {
  return best_match(box, others, 0).has_value();
}

DetectionMeter::DetectionMeter(Detector detector, std::optional<double> threshold)
    : detector_(std::move(detector)), threshold_(threshold.value_or(detector_.usual_threshold())) {}

std::optional<RowPairs> DetectionMeter::add(std::span<const Datum> reference,
                                            std::span<const Datum> candidate) {
  const auto least_score =
      static_cast<float>(std::max(threshold_ - kMostScoreChange, threshold_ / 2));
  auto expected = read_boxes(detector_, reference, reference, least_score);
  auto found = read_boxes(detector_, candidate, reference, least_score);
  if (!expected || !found || expected->size() != found->size()) return std::nullopt;
  RowPairs pairs;
  for (std::size_t i = 0; i < expected->size(); ++i)
    add_picture(std::move((*expected)[i]), std::move((*found)[i]), pairs);
  return pairs;
}

void DetectionMeter::add_picture(std::vector<Box> expected, std::vector<Box> found,
                                 RowPairs& pairs) {
  float extent = 0;
  for (std::vector<Box>* boxes : {&expected, &found}) {
    std::ranges::stable_sort(*boxes, std::greater(), &Box::score);
    boxes->resize(std::min(boxes->size(), kMostSought));
  }
  for (const Box& box : expected) extent = std::max({extent, box.corners[2], box.corners[3]});
  const bool is_list = detector_.is_list;
  // Of two anchors on one object either may win, so each side is sought among all of the other's.
  const std::vector<Box> shown = is_list ? std::vector<Box>() : suppressed(found, threshold_);
  for (const Box& box : is_list ? expected : suppressed(expected, threshold_)) {
    Outcome& outcome = outcomes_.emplace_back(box.label, box.score, 0, 0);
    const std::optional<Match> match = best_match(box, found, extent);
    if (!match) continue;
    outcome.found = found[match->index].score;
    outcome.overlap = match->overlap;
    pairs.emplace_back(box.row, found[match->index].row);
    found.erase(found.begin() + static_cast<std::ptrdiff_t>(match->index));
  }
  for (const Box& box : is_list ? found : shown) {
    if (is_list || !best_match(box, expected, extent))
      outcomes_.push_back({box.label, 0, box.score, 0});
  }
}

DetectionFigures DetectionMeter::figures_above(double threshold) const {
  DetectionFigures figures{threshold};
  std::map<std::int64_t, ClassOutcomes> classes;
  double overlaps = 0;
  for (const auto& [label, expected, found, overlap] : outcomes_) {
    const bool is_matched = overlap > 0;
    const double score = expected > 0 ? expected : found;
    if (score < threshold + (is_matched || threshold == 0 ? 0 : kBorder)) continue;
    figures.boxes += expected > 0;
    figures.kept += is_matched;
    overlaps += overlap;
    figures.kept_closely += overlap >= kCloseOverlap;
    figures.added += expected == 0;
    if (!is_matched) figures.surest_change = std::max(figures.surest_change, score);
    classes[label].boxes += expected > 0;
    if (found > 0) classes[label].found.emplace_back(found, overlap);
  }
  if (figures.kept > 0) figures.mean_overlap = overlaps / static_cast<double>(figures.kept);
  figures.mean_precision = mean_precision(classes);
  return figures;
}

DetectionFigures DetectionMeter::result() const {
  const DetectionFigures figures = figures_above(threshold_);
  // A list whose scores are all low is still what the model chose.
  const bool is_all_low = detector_.is_list && std::ranges::none_of(outcomes_, [&](const auto& it) {
                            return std::max(it.expected, it.found) >= threshold_ + kBorder;
                          });
  return is_all_low ? figures_above(0) : figures;
}

}  // namespace ingot

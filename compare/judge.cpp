#include "compare/judge.h"

namespace ingot {
namespace {

/// The default, eased where the measurement can say nothing.
Criteria eased(Criteria criteria, const Fidelity& fidelity) {
  if (criteria.tolerance && criteria.min_sqnr && fidelity.max_abs_error <= kOnnxAbsolute) {
    criteria.min_sqnr = fidelity.max_abs_error > kUnderflow ? kTinyOutputSqnr : -kExactSqnr;
  }
  const bool has_decisions = fidelity.kind == OutputKind::Classes && fidelity.decisions > 0;
  if (criteria.min_agreement) {
    criteria.min_agreement =
        has_decisions ? eased_share(*criteria.min_agreement, fidelity.decisions) : 0;
  }
  return criteria;
}

/// The rows of a tensor whose leading axes are `axes`, or nothing if they are not.
std::optional<Tensor> picked_rows(const Tensor& tensor, const Extents& axes,
                                  const std::vector<std::int64_t>& rows) {
  const Extents& shape = tensor.shape();
  if (shape.size() < axes.size() || !std::equal(axes.begin(), axes.end(), shape.begin()))
    return std::nullopt;
  Extents flat(shape.begin() + std::ssize(axes) - 1, shape.end());
  flat[0] = element_count(axes);
  const Tensor all = tensor.reshaped(flat);
  flat[0] = std::ssize(rows);
  Tensor picked = Tensor::uninitialized(tensor.type(), flat);
  for (std::int64_t i = 0; i < std::ssize(rows); ++i)
    picked.rows(i, 1).copy_from(all.rows(rows[i], 1));
  return picked;
}

}  // namespace

std::int64_t rows_of(const Graph& graph, const Feed& feed) {
  for (const GraphInput& input : graph.inputs()) {
    const auto fed = feed.find(input.name);
    if (fed != feed.end() && fed->second.is_tensor() && fed->second.tensor().rank() > 0) {
      return fed->second.tensor().shape()[0];
    }
  }
  return 1;
}

Judge::Judge(const Graph& graph, Judging judging)
    : judging_(std::move(judging)), finder_(graph, judging_.kinds, judging_.fed_back) {
  for (const auto& [name, value] : graph.outputs())
    outputs_.emplace_back(name, value->type.element);
  for (const auto& [name, kind] : judging_.kinds) require_output(graph, "--kind", name);
  for (const auto& [name, threshold] : judging_.overlap_thresholds) {
    require_output(graph, "--threshold", name);
    require(std::isfinite(threshold), "--threshold for {} must be a finite number", quote(name));
  }
  const auto ignored = std::ranges::count(judging_.kinds, OutputKind::Ignore,
                                          &std::pair<const std::string, OutputKind>::second);
  require(ignored == 0 || ignored < std::ssize(outputs_),
          "--kind ignores every output, so nothing is left to judge");
}

void Judge::settle(std::span<const Datum> reference) {
  const Roles roles = finder_.find(reference);
  std::optional<double> least_score;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const auto& [name, type] = outputs_[i];
    const std::optional<Tolerance> asked = judging_.thresholds.tolerance();
    const Criteria usual = default_criteria(judging_.standard, type);
    MeterOptions options{
        .tolerance = asked ? asked : usual.tolerance,
        .is_stream = !judging_.fed_back.empty(),
        .tie = tie_width(judging_.standard),
        .needs_agreement = judging_.needs_agreement || judging_.thresholds.min_agreement};
    if (judging_.overlap_thresholds.contains(name))
      options.threshold = judging_.overlap_thresholds.at(name);
    if (roles.outputs[i].kind == OutputKind::Detections && options.threshold)
      least_score = options.threshold;
    meters_.emplace_back(roles.outputs[i], options);
  }
  if (roles.detector) detections_.emplace(*roles.detector, least_score);
}

void Judge::add(std::span<const Datum> reference, std::span<const Datum> candidate,
                const SampleTag& sample) {
  if (meters_.empty()) settle(reference);
  const bool is_coarse = fitness_of(judging_.standard).has_value();
  const std::optional<RowPairs> pairs =
      detections_ ? detections_->add(reference, candidate) : std::nullopt;
  const bool is_matched = is_coarse && pairs && detections_->detector().is_list;
  if (is_matched) add_matched(reference, candidate, *pairs, sample);
  for (std::size_t i = 0; i < meters_.size(); ++i) {
    if (is_matched && detections_->detector().has(i)) continue;
    const std::optional<std::size_t> scores = meters_[i].role().scores;
    meters_[i].add(reference[i], candidate[i], sample,
                   scores ? &reference[*scores].tensor() : nullptr,
                   /*may_differ_in_length=*/is_coarse);
  }
}

void Judge::add_stored(std::span<const std::optional<Datum>> stored,
                       std::span<const Datum> candidate, const SampleTag& sample) {
  std::vector<Datum> reference;
  for (std::size_t i = 0; i < candidate.size(); ++i)
    reference.push_back(stored[i].value_or(candidate[i]));
  add(reference, candidate, sample);
}

void Judge::add_matched(std::span<const Datum> reference, std::span<const Datum> candidate,
                        const RowPairs& pairs, const SampleTag& sample) {
  const Detector& detector = detections_->detector();
  std::vector<std::int64_t> expected_rows;
  std::vector<std::int64_t> found_rows;
  for (const auto& [expected, found] : pairs) {
    expected_rows.push_back(expected);
    found_rows.push_back(found);
  }
  for (std::size_t i = 0; i < meters_.size(); ++i) {
    if (!detector.has(i)) continue;
    const Tensor& tensor = reference[i].tensor();
    const auto expected = picked_rows(tensor, row_axes(detector, reference), expected_rows);
    const auto found =
        picked_rows(candidate[i].tensor(), row_axes(detector, candidate), found_rows);
    if (expected && found) {
      meters_[i].add(*expected, *found, {sample.name});
    } else if (tensor.shape() == candidate[i].tensor().shape()) {
      meters_[i].add(tensor, candidate[i], {sample.name});
    }
    meters_[i].add_non_finite(tensor, candidate[i].tensor());
  }
}

std::vector<std::string> Judge::failures_of(const Fidelity& fidelity, ElementType type) const {
  if (fidelity.kind == OutputKind::Ignore) return {};
  const Thresholds& given = judging_.thresholds;
  const std::optional<Fitness> fitness = fitness_of(judging_.standard);
  const bool is_asked =
      given.tolerance() || given.min_sqnr || (given.min_agreement && fidelity.decisions > 0);
  Criteria criteria = is_asked ? Criteria{given.tolerance(), given.min_sqnr, given.min_agreement}
                               : eased(default_criteria(judging_.standard, type), fidelity);
  // Ids may change places where their scores are tied.
  if (!is_asked && holds_labels(type) && fidelity.ranking && fidelity.ranking->overlap == 1)
    criteria = {};
  if (!is_asked && fitness && !fidelity.is_judged_by_sqnr) criteria.min_sqnr.reset();
  std::vector<std::string> failures = ingot::failures_of(fidelity, criteria);
  const auto add = [&](const std::vector<std::string>& more) {
    failures.insert(failures.end(), more.begin(), more.end());
  };
  if (fitness && !is_asked && failures.empty()) add(ingot::failures_of(fidelity, *fitness));
  // A list's other figures cover only the boxes that match, so no bound on them is enough.
  if (fitness && fidelity.holds_boxes && (!is_asked || fidelity.is_listed))
    add(ingot::failures_of(*fidelity.detections, *fitness));
  return failures;
}

std::vector<OutputVerdict> Judge::verdicts() const {
  const std::optional<DetectionFigures> detections =
      detections_ ? std::optional(detections_->result()) : std::nullopt;
  std::vector<OutputVerdict> verdicts;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    Fidelity fidelity = meters_.empty() ? Fidelity() : meters_[i].result();
    if (fidelity.kind == OutputKind::Detections) {
      const Detector& detector = detections_->detector();
      fidelity.detections = detections;
      fidelity.holds_boxes = i == detector.boxes;
      fidelity.is_listed = detector.is_list;
      fidelity.is_judged_by_sqnr = !detector.is_list || std::ranges::count(detector.others, i) > 0;
    }
    verdicts.push_back({outputs_[i].first, fidelity, failures_of(fidelity, outputs_[i].second)});
  }
  return verdicts;
}

}  // namespace ingot

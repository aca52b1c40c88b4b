#include "compare/output_meter.h"

#include "ir/convert.h"

namespace ingot {

OutputMeter::OutputMeter(const OutputRole& role, const MeterOptions& options)
    : role_(role),
      pooled_(options.tolerance),
      breakdown_({options.threshold, options.is_stream, role.class_axis == -1}) {
  const bool may_decide = role.kind == OutputKind::Embedding || role.kind == OutputKind::Signal;
  if (role.kind == OutputKind::Classes || (role.kind == OutputKind::Values && !role.is_fed_back) ||
      (options.needs_agreement && may_decide)) {
    classes_.emplace(role);
  }
  if (role.kind == OutputKind::Embedding) embeddings_.emplace();
  if (role.kind == OutputKind::Ranking) ranking_.emplace(role.rank_axis, options.tie);
  if (role.kind == OutputKind::Signal) spectrum_.emplace();
}

void OutputMeter::add(const Datum& reference, const Datum& candidate, const SampleTag& sample,
                      const Tensor* scores, bool may_differ_in_length) {
  const bool are_tensors = reference.is_tensor() && candidate.is_tensor();
  const bool are_alike = are_tensors && reference.tensor().type() == candidate.tensor().type() &&
                         reference.tensor().shape() == candidate.tensor().shape();
  breakdown_.add(reference, candidate, sample);
  if (spectrum_ && are_tensors && (are_alike || may_differ_in_length) &&
      SpectrumMeter::can_compare(reference.tensor(), candidate.tensor())) {
    spectrum_->add(reference.tensor(), candidate.tensor());
    if (!are_alike) return add_non_finite(reference.tensor(), candidate.tensor());
  }
  pooled_.add(reference, candidate);
  if (!are_alike) return;
  const Tensor& expected = reference.tensor();
  const Tensor& found = candidate.tensor();
  if (classes_) classes_->add(expected, found, sample.inputs);
  if (embeddings_) embeddings_->add(expected, found);
  if (ranking_ && kFloats.contains(expected.type())) {
    ranking_->add_scores(expected, found);
  } else if (ranking_) {
    ranking_->add_ids(expected, found, scores);
  }
}

void OutputMeter::add_non_finite(const Tensor& reference, const Tensor& candidate) {
  const auto count = [](const Tensor& tensor) {
    return std::ranges::count_if(to_vector<double>(tensor),
                                 [](double value) { return !std::isfinite(value); });
  };
  if (count(reference) == 0) new_non_finite_ += count(candidate);
}

Fidelity OutputMeter::result() const {
  Fidelity fidelity = pooled_.result();
  breakdown_.complete(fidelity);
  fidelity.kind = role_.kind;
  fidelity.are_probabilities = role_.is_from_sigmoid;
  if (fidelity.nan_mismatches + fidelity.infinity_mismatches == 0)
    fidelity.nan_mismatches = new_non_finite_;
  fidelity.is_judged_by_sqnr = !(role_.kind == OutputKind::State && role_.is_fed_back);
  if (classes_) fidelity.classes = classes_->result();
  if (const auto& classes = fidelity.classes) {
    if (role_.is_guess && classes->look_like_scores) {
      fidelity.kind = OutputKind::Classes;
      fidelity.is_guess = !classes->are_surely_scores;
    }
    if (fidelity.kind == OutputKind::Classes && classes->are_probabilities)
      fidelity.are_probabilities = true;
    // The pixels of a plain map decide nothing.
    if (fidelity.kind == OutputKind::Classes || (!classes->mean_iou && !role_.is_binary)) {
      fidelity.decisions = classes->decisions;
      fidelity.agreements = classes->agreements;
      fidelity.top5_agreement = classes->top5_agreement;
    }
  }
  if (embeddings_) fidelity.embedding = embeddings_->result();
  if (ranking_) fidelity.ranking = ranking_->result();
  if (spectrum_) fidelity.signal = spectrum_->result();
  return fidelity;
}

}  // namespace ingot

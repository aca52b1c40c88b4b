#include "compare/fidelity.h"

#include "base/error.h"
#include "ir/convert.h"

namespace ingot {
namespace {

bool same_form(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() && a.shape() == b.shape();
}

template <class T>
long double root_mean_square(std::span<const T> values) {
  long double sum = 0;
  std::int64_t count = 0;
  for (const long double value : values) {
    if (!(std::abs(value) < kMaskMagnitude)) continue;
    sum += value * value;
    ++count;
  }
  return count == 0 ? 0 : std::sqrt(sum / count);
}

}  // namespace

std::optional<double> Fidelity::agreement() const {
  if (decisions == 0) return std::nullopt;
  return static_cast<double>(agreements) / static_cast<double>(decisions);
}

std::optional<double> Overlap::iou() const {
  const std::int64_t in_either = in_reference + in_candidate - in_both;
  if (in_either == 0) return std::nullopt;
  return static_cast<double>(in_both) / static_cast<double>(in_either);
}

std::string sqnr_text(double sqnr_db) {
  return sqnr_db >= kExactSqnr ? "exact" : formatted("{:.1f} dB", sqnr_db);
}

double sqnr_of(long double reference_power, long double error_power) {
  if (error_power == 0) return kExactSqnr;
  if (std::isinf(error_power)) return -kExactSqnr;
  const auto decibels = static_cast<double>(10 * std::log10(reference_power / error_power));
  return std::clamp(decibels, -kExactSqnr, kExactSqnr);
}

bool holds_scores(const Tensor& tensor) {
  if (!kFloats.contains(tensor.type()) || tensor.rank() < 2 || tensor.size() == 0) return false;
  const auto long_axes = std::count_if(tensor.shape().begin() + 1, tensor.shape().end(),
                                       [](std::int64_t size) { return size > 1; });
  return long_axes == 1;
}

bool holds_labels(ElementType type) {
  return type == ElementType::Bool || (kIntegers.contains(type) && byte_width(type) > 2);
}

std::optional<std::vector<std::int64_t>> top_classes(const Datum& datum) {
  if (!datum.is_tensor()) return std::nullopt;
  const Tensor& tensor = datum.tensor();
  const std::int64_t rows = tensor.rank() > 0 ? tensor.shape()[0] : 1;
  if (holds_labels(tensor.type()) && tensor.size() == rows) return to_vector<std::int64_t>(tensor);
  if (!holds_scores(tensor)) return std::nullopt;
  std::vector<std::int64_t> classes;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::vector<double> scores = to_vector<double>(tensor.rows(row, 1));
    classes.push_back(std::ranges::max_element(scores) - scores.begin());
  }
  return classes;
}

void FidelityMeter::add(const Datum& reference, const Datum& candidate) {
  if (reference.is_tensor() && candidate.is_tensor() &&
      same_form(reference.tensor(), candidate.tensor())) {
    add_tensor(reference.tensor(), candidate.tensor());
  } else if (reference.is_sequence() && candidate.is_sequence() &&
             reference.sequence().items.size() == candidate.sequence().items.size()) {
    for (std::size_t i = 0; i < reference.sequence().items.size(); ++i) {
      add(reference.sequence().items[i], candidate.sequence().items[i]);
    }
  } else if (!(reference.is_none() && candidate.is_none()) && counts_.mismatch.empty()) {
    counts_.mismatch = formatted("it is {}, but should be {}", candidate, reference);
  }
}

void FidelityMeter::add_tensor(const Tensor& reference, const Tensor& candidate) {
  counts_.elements += reference.size();
  if (reference.type() == ElementType::I64) {
    add_elements<std::int64_t, long double>(reference, candidate);
  } else if (reference.type() == ElementType::U64) {
    add_elements<std::uint64_t, long double>(reference, candidate);
  } else if (reference.type() == ElementType::F32) {
    add_elements<float, double>(reference, candidate);
  } else {
    add_elements<double, long double>(reference, candidate);
  }
}

template <class T, class Wide>
void FidelityMeter::add_elements(const Tensor& reference, const Tensor& candidate) {
  const Tensor wide_reference = convert(reference, element_type_of<T>());
  const Tensor wide_candidate = convert(candidate, element_type_of<T>());
  const std::span<const T> expected = wide_reference.values<T>();
  const std::span<const T> actual = wide_candidate.values<T>();
  const Wide floor =
      tolerance_ ? tolerance_->absolute + (tolerance_->of_rms * root_mean_square(expected)) : 0;
  const bool are_labels = holds_labels(reference.type());
  Wide reference_power = 0;
  Wide candidate_power = 0;
  Wide error_power = 0;
  Wide product = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Wide want = expected[i];
    const Wide got = actual[i];
    if (std::isnan(want) || std::isnan(got)) {
      counts_.nan_mismatches += std::isnan(want) != std::isnan(got);
      continue;
    }
    if (std::isinf(want) || std::isinf(got)) {
      counts_.infinity_mismatches += want != got;
      continue;
    }
    const Wide error = std::abs(got - want);
    ++counts_.finite;
    counts_.decisions += are_labels;
    counts_.agreements += are_labels && error == 0;
    counts_.max_abs_error = std::max(counts_.max_abs_error, static_cast<double>(error));
    counts_.outside_tolerance +=
        tolerance_ && error > floor + (tolerance_->relative * std::abs(want));
    if (are_masks(want, error)) continue;
    reference_power += want * want;
    candidate_power += got * got;
    error_power += error * error;
    product += want * got;
  }
  reference_power_ += reference_power;
  candidate_power_ += candidate_power;
  error_power_ += error_power;
  product_ += product;
}

Fidelity FidelityMeter::result() const {
  Fidelity fidelity = counts_;
  fidelity.reference_power = static_cast<double>(reference_power_);
  fidelity.error_power = static_cast<double>(error_power_);
  fidelity.sqnr_db = sqnr_of(reference_power_, error_power_);
  if (error_power_ > 0) {
    const long double norms = std::sqrt(reference_power_ * candidate_power_);
    fidelity.cosine = norms > 0 ? static_cast<double>(product_ / norms) : 0;
  }
  return fidelity;
}

}  // namespace ingot

#include "pipeline/verify/verdict.h"

#include <array>
#include <cmath>

#include "pipeline/precision.h"
#include "pipeline/provenance.h"

namespace ingot {
namespace {

/// The tolerance of ONNX's own tests.
constexpr double kOnnxRelative = 1e-3;
constexpr double kOnnxAbsolute = 1e-7;

/// Up to this many nodes, a model is held to the tolerance of a single operator.
constexpr std::size_t kSmallModelNodes = 16;

/// A default agreement fails only this many standard errors below its bound, so that one near tie
/// among a few samples decides nothing.
constexpr double kStandardErrors = 2;

/// Outputs far below ONNX's absolute tolerance, such as a saturated sigmoid's, magnify rounding but
/// still show a changed weight. Below kUnderflow kernels may flush them to zero.
constexpr double kTinyOutputSqnr = 30;
constexpr double kUnderflow = 1e-30;

struct Criteria {
  std::optional<Tolerance> tolerance;
  std::optional<double> min_sqnr;
  std::optional<double> min_agreement;
};

struct StandardRow {
  std::string_view name;
  Criteria criteria;
};

/// In the order of `Standard`.
constexpr std::array<StandardRow, 8> kStandards = {{
    {"fp32", {Tolerance{kOnnxRelative, kOnnxAbsolute, 1e-3}, 70}},
    {"stored-small", {Tolerance{kOnnxRelative, kOnnxAbsolute, 1e-5}}},
    {"stored-deep", {Tolerance{kOnnxRelative, 1e-6, 1e-3}}},
    {"float16", {std::nullopt, 40, 0.95}},
    {"bfloat16", {std::nullopt, 25, 0.9}},
    {"requantized", {std::nullopt, 30, 0.9}},
    {"int8", {std::nullopt, 12, 0.75}},
    {"good-int8", {std::nullopt, 20, 0.85}},
}};

/// The ONNX nodes behind the graph, however they were expanded or fused.
std::size_t count_origins(const Graph& graph) {
  std::set<std::string_view> origins;
  for_each_node(
      graph, [&](const Node& node) { origins.insert(node.origins.begin(), node.origins.end()); });
  return origins.size();
}

Criteria default_criteria(Standard standard, ElementType type) {
  Criteria criteria = kStandards[static_cast<std::size_t>(standard)].criteria;
  if (criteria.tolerance && !(kFloats | kTinyFloats).contains(type)) return {Tolerance{}};
  if (holds_labels(type)) criteria.min_sqnr.reset();
  return criteria;
}

std::optional<Tolerance> tolerance_of(const Thresholds& thresholds) {
  if (!thresholds.rtol && !thresholds.atol) return std::nullopt;
  return Tolerance{thresholds.rtol.value_or(kOnnxRelative),
                   thresholds.atol.value_or(kOnnxAbsolute)};
}

std::optional<Tolerance> measured_tolerance(const Thresholds& thresholds, Standard standard,
                                            ElementType type) {
  const std::optional<Tolerance> asked = tolerance_of(thresholds);
  return asked ? asked : default_criteria(standard, type).tolerance;
}

/// The default, eased where the measurement can say nothing.
Criteria eased(Criteria criteria, const Fidelity& fidelity) {
  if (criteria.tolerance && criteria.min_sqnr && fidelity.max_abs_error <= kOnnxAbsolute) {
    criteria.min_sqnr = fidelity.max_abs_error > kUnderflow ? kTinyOutputSqnr : -kExactSqnr;
  }
  if (criteria.min_agreement && fidelity.decisions > 0) {
    double& bound = *criteria.min_agreement;
    const auto count = static_cast<double>(fidelity.decisions);
    bound -= kStandardErrors * std::sqrt(bound * (1 - bound) / count);
  }
  return criteria;
}

std::vector<std::string> failures_of(const Fidelity& fidelity, const Criteria& criteria) {
  std::vector<std::string> failures;
  if (!fidelity.mismatch.empty()) failures.push_back(fidelity.mismatch);
  if (fidelity.nan_mismatches > 0) {
    failures.push_back("NaN on one side only, in " + counted(fidelity.nan_mismatches, "element"));
  }
  if (fidelity.infinity_mismatches > 0) {
    failures.push_back("infinity on one side only, in " +
                       counted(fidelity.infinity_mismatches, "element"));
  }
  if (criteria.tolerance && fidelity.outside_tolerance > 0) {
    failures.push_back(formatted("outside the tolerance in {} of {}", fidelity.outside_tolerance,
                                 counted(fidelity.elements, "element")));
  }
  if (criteria.min_sqnr && fidelity.sqnr_db < *criteria.min_sqnr) {
    failures.push_back(
        formatted("SQNR is {:.1f} dB, below {:g} dB", fidelity.sqnr_db, *criteria.min_sqnr));
  }
  const std::optional<double> agreement = fidelity.agreement();
  if (criteria.min_agreement && agreement && *agreement < *criteria.min_agreement) {
    failures.push_back(formatted("agreement is {:.1f}%, below {:.1f}%", 100 * *agreement,
                                 100 * *criteria.min_agreement));
  }
  return failures;
}

}  // namespace

std::string to_string(Standard standard) {
  return std::string(kStandards[static_cast<std::size_t>(standard)].name);
}

Standard choose_standard(const Model& candidate, const Model* original) {
  const Graph& source = original != nullptr ? original->graph : candidate.graph;
  const bool is_small = count_origins(source) <= kSmallModelNodes;
  if (has_recorded_quantization(candidate)) return Standard::Int8;
  if (has_quantized_layer(candidate.graph)) {
    // Through many layers, single steps of difference grow to the size of quantization noise.
    return is_small && has_quantized_layer(source) ? Standard::Requantized : Standard::Int8;
  }
  std::optional<ElementType> half = original_half_float(candidate);
  if (!half) half = half_float_in(source);
  if (half) return half == ElementType::F16 ? Standard::Float16 : Standard::BFloat16;
  if (original != nullptr) return Standard::Fp32;
  return is_small ? Standard::StoredSmall : Standard::StoredDeep;
}

void Thresholds::check() const {
  require(std::isfinite(min_sqnr.value_or(0)), "--min-sqnr must be a number of decibels");
  require(min_agreement.value_or(0) >= 0 && min_agreement.value_or(0) <= 1,
          "--min-agreement must be a fraction from 0 to 1");
  require(rtol.value_or(0) >= 0 && atol.value_or(0) >= 0,
          "--rtol and --atol must be numbers that are not negative");
}

OutputJudge::OutputJudge(const GraphOutput& output, Standard standard, const Thresholds& thresholds)
    : name_(output.name),
      type_(output.value->type.element),
      standard_(standard),
      thresholds_(thresholds),
      meter_(measured_tolerance(thresholds, standard, type_)) {}

OutputVerdict OutputJudge::verdict() const {
  const Fidelity fidelity = meter_.result();
  const Criteria asked{tolerance_of(thresholds_), thresholds_.min_sqnr, thresholds_.min_agreement};
  const bool applies =
      asked.tolerance || asked.min_sqnr || (asked.min_agreement && fidelity.decisions > 0);
  const Criteria criteria = applies ? asked : eased(default_criteria(standard_, type_), fidelity);
  return {name_, fidelity, failures_of(fidelity, criteria)};
}

}  // namespace ingot

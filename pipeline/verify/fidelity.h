// How close one output is to its reference, pooled over samples in constant memory.
#pragma once

#include <optional>

#include "ir/datum.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// SQNR is kept within plus and minus this, so that equal outputs have a figure too.
inline constexpr double kExactSqnr = 300;

/// An element may be off by `absolute + relative * |reference| + of_rms * rms`, where rms is the
/// root mean square of the reference tensor. The last term covers the rounding of long sums.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
  double of_rms = 0;
};

struct Fidelity {
  /// The elements that are finite on both sides. The next five figures cover only these.
  std::int64_t finite = 0;
  double max_abs_error = 0;
  double sqnr_db = kExactSqnr;
  double cosine = 1;
  /// The sums of squares behind the SQNR.
  double reference_power = 0;
  double error_power = 0;
  std::int64_t outside_tolerance = 0;
  /// NaN on one side only.
  std::int64_t nan_mismatches = 0;
  /// An infinity on one side, and another number on the other.
  std::int64_t infinity_mismatches = 0;
  std::int64_t elements = 0;

  /// The rows of class scores, or the labels, that were compared, and how many of them agree.
  std::int64_t decisions = 0;
  std::int64_t agreements = 0;

  /// The first difference in kind, type or shape. Such a sample adds nothing to the figures.
  std::string mismatch;

  std::optional<double> agreement() const;
};

/// Whether elements of this type are labels or indices, as opposed to measurements.
bool holds_labels(ElementType type);

/// The class of each row: the highest of float scores with one long axis after the batch, or an
/// integer tensor's one label. Nothing for any other datum.
std::optional<std::vector<std::int64_t>> top_classes(const Datum& datum);

class FidelityMeter {
 public:
  explicit FidelityMeter(std::optional<Tolerance> tolerance = {}) : tolerance_(tolerance) {}

  void add(const Datum& reference, const Datum& candidate);
  Fidelity result() const;

 private:
  void add_tensor(const Tensor& reference, const Tensor& candidate);
  template <class T>
  void add_elements(const Tensor& reference, const Tensor& candidate);
  void add_decisions(const Tensor& reference, const Tensor& candidate);

  std::optional<Tolerance> tolerance_;
  Fidelity counts_;
  // Extended precision holds any int64 exactly, and the square of any double.
  long double reference_power_ = 0;
  long double candidate_power_ = 0;
  long double error_power_ = 0;
  long double product_ = 0;
};

}  // namespace ingot

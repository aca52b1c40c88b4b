// How close one output is to its reference, pooled over samples in constant memory.
#pragma once

#include <cmath>
#include <optional>

#include "ir/datum.h"
#include "ir/masks.h"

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

/// How close a part of an output is. A NaN or infinity on one side counts as an infinite error.
struct PartFidelity {
  double sqnr_db = kExactSqnr;
  double max_abs_error = 0;
};

struct SampleFidelity : PartFidelity {
  /// From 0, with each row of a batch as a sample of its own.
  std::int64_t index = 0;
  std::string name;
};

struct ChannelFidelity : PartFidelity {
  std::int64_t axis = 0;
  std::int64_t index = 0;
};

/// The steps of a stream from `first` to `last`, which count from 0.
struct StepsFidelity : PartFidelity {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// The elements above a threshold.
struct Overlap {
  double threshold = 0;
  std::int64_t in_reference = 0;
  std::int64_t in_candidate = 0;
  std::int64_t in_both = 0;

  /// Intersection over union. Nothing if neither side has such an element.
  std::optional<double> iou() const;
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

  // The rest comes from a `BreakdownMeter`, and only where it applies.

  /// Of the elements whose reference is not zero.
  std::optional<double> max_rel_error;
  /// The share of the decisions in which the reference's top class is among the first five.
  std::optional<double> top5_agreement;
  /// The reference is so small throughout that relative figures tell little.
  bool near_zero = false;
  /// Those with the lowest SQNR.
  std::optional<SampleFidelity> worst_sample;
  std::optional<ChannelFidelity> worst_channel;
  /// The worst that is off by more than a percent, and by far more than the sound ones are.
  std::optional<SampleFidelity> ruined_sample;
  std::optional<ChannelFidelity> ruined_channel;
  std::optional<Overlap> overlap;
  /// A stream in a few equal stretches.
  std::vector<StepsFidelity> drift;

  std::optional<double> agreement() const;
};

/// As in "31.5 dB", or "exact".
std::string sqnr_text(double sqnr_db);

/// The ratio in decibels, within plus and minus kExactSqnr.
double sqnr_of(long double reference_power, long double error_power);

/// Whether both are the same huge value but for rounding. It would swamp any sum of squares.
inline bool are_masks(long double reference, long double error) {
  constexpr double kMaskTolerance = 0.01;
  return std::abs(reference) >= kMaskMagnitude && error <= kMaskTolerance * std::abs(reference);
}

/// Whether the tensor holds floats, and has one long axis after the batch.
bool holds_scores(const Tensor& tensor);

/// Whether elements of this type are labels or indices, as opposed to measurements.
bool holds_labels(ElementType type);

/// The class of each row: the highest of its scores, or an integer tensor's one label. Nothing for
/// any other datum.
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

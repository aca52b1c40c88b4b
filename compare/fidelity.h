// How close one output is to its reference, pooled over samples in constant memory.
#pragma once

#include <cmath>
#include <optional>

#include "compare/kinds/classes.h"
#include "compare/kinds/detections.h"
#include "compare/kinds/embeddings.h"
#include "compare/kinds/ranking.h"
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

/// Some channels along one axis, of which `first` has the lowest index.
struct GroupFidelity : PartFidelity {
  std::int64_t axis = 0;
  std::int64_t first = 0;
  std::int64_t channels = 0;
};

/// A sample or channel below the first is weak, and below the second as good as lost.
inline constexpr double kWeakSqnr = 10;
inline constexpr double kLostSqnr = 3;
/// An error that matters even in a probability.
inline constexpr double kPlainError = 0.05;

/// The error against how much the reference varies, so that an offset hides nothing.
struct SpreadFigures {
  /// About the mean of all elements, and about each channel's where that is known.
  double about_mean_db = kExactSqnr;
  double about_channels_db = kExactSqnr;
  /// The worst group of channels on a scale of its own, and the worst whose error stands out.
  std::optional<GroupFidelity> worst_group;
  std::optional<GroupFidelity> worst_channel;
  std::optional<SampleFidelity> worst_sample;
  /// The standard error of the error's power over the reference's, as a share of it.
  double noise_error = 0;
  std::int64_t samples = 0;
  std::int64_t weak_samples = 0;
  std::int64_t lost_samples = 0;
  /// Those of them with an error above kPlainError.
  std::int64_t plainly_lost_samples = 0;
};

/// The SQNR of the short-time magnitudes, over all signals and of the worst one.
struct SignalFigures {
  double spectral_db = kExactSqnr;
  double least_spectral_db = kExactSqnr;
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

  // The rest comes from a `Judge`, and only where it applies.

  OutputKind kind = OutputKind::Values;
  /// It was taken for class scores by its values alone, so it is held to both kinds' bounds.
  bool is_guess = false;
  /// Its values are probabilities, so an error that is tiny in itself is harmless.
  bool are_probabilities = false;
  /// False where other figures, or other outputs, show all that matters.
  bool is_judged_by_sqnr = true;
  /// It is one of the outputs of a list of detections, and the one of a detector with its boxes.
  bool is_listed = false;
  bool holds_boxes = false;
  std::optional<SpreadFigures> spread;
  std::optional<ClassFigures> classes;
  std::optional<DetectionFigures> detections;
  std::optional<EmbeddingFigures> embedding;
  std::optional<RankingFigures> ranking;
  std::optional<SignalFigures> signal;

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
template <class Real>
bool are_masks(Real reference, Real error) {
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
  template <class T, class Wide>
  void add_elements(const Tensor& reference, const Tensor& candidate);

  std::optional<Tolerance> tolerance_;
  Fidelity counts_;
  // Extended precision holds any int64 exactly, and the square of any double.
  long double reference_power_ = 0;
  long double candidate_power_ = 0;
  long double error_power_ = 0;
  long double product_ = 0;
};

}  // namespace ingot

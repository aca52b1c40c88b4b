// What a pooled figure hides: the worst sample and channel, the spread, drift and overlap.
#pragma once

#include "compare/parts.h"

namespace ingot {

/// A reference that stays below this throughout is near zero.
inline constexpr double kNearZero = 1e-3;

struct BreakdownOptions {
  /// Measures the overlap of the elements above this.
  std::optional<double> threshold;
  /// The runs are the steps of a stream.
  bool is_stream = false;
  /// The last axis holds class scores for each token, as in [batch, sequence, vocabulary].
  bool has_token_scores = false;
};

/// The sample of one run.
struct SampleTag {
  std::string name;
  /// An output whose first axis has this size is taken row by row.
  std::int64_t rows = 1;
  /// What the models were fed, or null.
  const Feed* inputs = nullptr;
};

/// Keeps a few numbers for each sample and channel.
class BreakdownMeter {
 public:
  explicit BreakdownMeter(BreakdownOptions options = {});

  /// Passes over data of unlike type or shape.
  void add(const Datum& reference, const Datum& candidate, const SampleTag& sample);

  /// Adds its figures to those that a `FidelityMeter` took of the same data.
  void complete(Fidelity& fidelity) const;

 private:
  /// An axis that may hold the channels. One whose size varies does not.
  struct Channels {
    std::int64_t axis = 0;
    std::vector<PartSums> parts;
    bool varies = false;

    /// Where to add a tensor's channels, or null.
    PartSums* open(const Extents& shape, std::int64_t wanted_axis);
    std::optional<ChannelFidelity> pick(
        std::optional<std::size_t> (*choose)(std::span<const PartSums>)) const;
  };

  struct Run {
    std::string name;
    std::size_t first_row = 0;
  };

  void add_tensor(const Tensor& reference, const Tensor& candidate, std::span<PartSums> rows);
  void add_parts(const Tensor& reference, const Tensor& candidate, std::span<PartSums> rows);
  void add_elements(std::span<const double> expected, std::span<const double> actual);

  std::optional<SampleFidelity> sample_at(std::optional<std::size_t> row) const;
  std::optional<ChannelFidelity> worst_channel() const;
  std::vector<StepsFidelity> drift() const;
  SpreadFigures spread() const;

  BreakdownOptions options_;
  std::vector<Run> runs_;
  std::vector<PartSums> rows_;
  /// Of tensors with three axes or more.
  Channels second_axis_;
  Channels last_axis_;
  std::optional<double> largest_reference_;
  std::optional<double> max_rel_error_;
  std::optional<Overlap> overlap_;
};

}  // namespace ingot

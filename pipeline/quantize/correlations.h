// Estimates the covariances of what a layer's weights are multiplied by.
#pragma once

#include <random>

#include "passes/quantize/weights/moments.h"
#include "runtime/session.h"

namespace ingot {

/// Computes X' X on the runtime's fast kernels.
class GramMultiplier {
 public:
  explicit GramMultiplier(int threads);
  void add_to(Tensor& sum, const Tensor& rows);

 private:
  Session session_;
};

/// Picks a seeded share of the vectors in each tensor that it is shown. Keeps references to the
/// layer's node and to the multiplier.
class CorrelationMeter {
 public:
  /// `prior` has the channels' means, and `runs` is the number of tensors to expect.
  CorrelationMeter(const Layer& layer, InputMoments prior, std::size_t runs,
                   GramMultiplier& multiplier);

  /// The memory that a meter for these blocks holds.
  static std::size_t bytes_for(const std::vector<StepBlock>& blocks);

  void add(const Tensor& data);

  /// The prior, if too little was seen.
  InputMoments finish();

 private:
  /// `value(channel, tap)` gives the vector's elements.
  template <class Element>
  void add_vector(const Element& value);
  void multiply_waiting();
  std::vector<std::int64_t> pick(std::int64_t count);

  struct Place {
    std::int32_t channel;
    std::int32_t tap;
    float mean;
  };

  Layer layer_;
  InputMoments moments_;
  GramMultiplier& multiplier_;
  std::int64_t wanted_ = 0;
  std::int64_t wanted_per_run_ = 0;
  std::minstd_rand random_;
  /// For each block. The vectors and their sums are less the prior's means.
  std::vector<std::vector<Place>> places_;
  std::vector<Tensor> waiting_;
  std::vector<std::vector<double>> sums_;
  std::int64_t waiting_rows_ = 0;
};

}  // namespace ingot

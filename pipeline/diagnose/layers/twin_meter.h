// Compares one twin with its original, across layouts, codes and rescaled channels.
#pragma once

#include "pipeline/diagnose/layers/error_power.h"
#include "pipeline/diagnose/layers/twins.h"

namespace ingot {

class TwinMeter {
 public:
  explicit TwinMeter(Twin twin) : twin_(std::move(twin)) {}

  const Twin& twin() const { return twin_; }
  const ErrorPower& own() const { return own_; }
  const ErrorPower& accumulated() const { return accumulated_; }

  /// Takes the original's tensor for this sample. Without one, nothing is measured.
  void expect(const Tensor& original);
  void forget() { expected_.reset(); }

  /// Call these in this order. Factors that the twin does not state are fitted to own results.
  void add_own(const Tensor& found);
  void add_accumulated(const Tensor& found);

  /// Overwrites the candidate's tensor with the original's, in the candidate's form, if it fits.
  void substitute(Tensor& target) const;

 private:
  bool fits(const Tensor& tensor) const {
    return expected_ && expected_->shape() == tensor.shape();
  }
  void fit_factors(const Tensor& real);
  void add(const Tensor& found, ErrorPower& power) const;

  Twin twin_;
  /// In real numbers and in the candidate's layout.
  std::optional<Tensor> expected_;
  /// The candidate is the original times these, along this axis of its own layout.
  std::vector<float> factors_;
  std::int64_t axis_ = 0;
  /// For each channel, the sums behind a least-squares fit of its factor.
  std::vector<double> products_;
  std::vector<double> squares_;
  ErrorPower own_;
  ErrorPower accumulated_;
};

}  // namespace ingot

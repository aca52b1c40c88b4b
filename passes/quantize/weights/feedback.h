// The order in which a row's weights are rounded, and how each error is passed on to the rest.
//
// The error that rounding adds to a layer's output is e' H e, for the weights' errors e and the
// inputs' covariance H = L L'. That is the sum over k of (L_kk * (e_k + sum_{j>k} e_j
// L_jk/L_kk))^2. Rounding from the last weight to the first, each term can be made as small as one
// rounding error. This is GPTQ (Frantar et al., 2022) in the form that needs no inverse.
#pragma once

#include <Eigen/Core>

#include "passes/quantize/weights/matrix.h"
#include "passes/quantize/weights/moments.h"

namespace ingot {

struct Feedback {
  /// Rounded from the back, where the strongest inputs are.
  std::vector<std::int64_t> steps;
  /// L_kk^2.
  Eigen::ArrayXf cost;
  /// L_jk / L_kk below the diagonal. Empty if errors are not passed on.
  Eigen::MatrixXf shares;
};

/// What is known of the inputs of one group of rows, in units of their average power.
struct GroupInputs {
  /// For each step.
  std::vector<float> importance;
  /// They cover each step once.
  std::vector<Feedback> blocks;
};

/// `bias_takes_mean` says that the bias will take back the mean of the error.
GroupInputs group_inputs(const WeightMatrix& weights, const InputMoments& moments,
                         std::int64_t group, bool bias_takes_mean);

}  // namespace ingot

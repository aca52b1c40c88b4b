#include "passes/quantize/weights/feedback.h"

#include <Eigen/Cholesky>
#include <numeric>

namespace ingot {
namespace {

/// Added to each input's power, as a share of the average. An input that was silent in calibration
/// may not stay so.
constexpr double kDamping = 0.01;

std::vector<std::size_t> weakest_first(const std::vector<std::int64_t>& steps,
                                       const std::vector<float>& importance) {
  std::vector<std::size_t> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return importance[steps[i]]; });
  return order;
}

Feedback without_feedback(const std::vector<std::int64_t>& steps,
                          const std::vector<float>& importance) {
  Feedback result{{}, Eigen::ArrayXf(steps.size()), {}};
  for (const std::size_t i : weakest_first(steps, importance)) {
    result.cost[std::ssize(result.steps)] = importance[steps[i]];
    result.steps.push_back(steps[i]);
  }
  return result;
}

/// The share of a measured correlation that is not chance. The vectors of one sample are much
/// alike, so those of few samples count for less.
double trust_in(const InputMoments& moments, std::int64_t inputs) {
  constexpr double kEnoughSamples = 200;
  constexpr double kLeastDoubt = 0.25;
  constexpr double kMostDoubt = 8;
  const double doubt =
      std::clamp(kEnoughSamples / static_cast<double>(moments.samples), kLeastDoubt, kMostDoubt);
  const auto observations = static_cast<double>(moments.observations);
  return observations / (observations + (doubt * static_cast<double>(inputs)));
}

/// `means` are those that the error's power includes, and `unit` is the average power.
Feedback with_feedback(const std::vector<std::int64_t>& steps, const Tensor& covariance,
                       const InputMoments& moments, const std::vector<float>& importance,
                       std::span<const double> means, double unit) {
  Feedback result = without_feedback(steps, importance);
  const std::int64_t size = std::ssize(steps);
  const double trust = trust_in(moments, size);
  const std::vector<std::size_t> order = weakest_first(steps, importance);
  const std::span<const float> measured = covariance.values<float>();
  Eigen::MatrixXf powers(size, size);
  for (std::int64_t column = 0; column < size; ++column) {
    for (std::int64_t row = column; row < size; ++row) {
      const double entry = measured[(order[column] * size) + order[row]];
      const double offset = means[result.steps[row]] * means[result.steps[column]];
      powers(row, column) = static_cast<float>(row == column ? ((entry + offset) / unit) + kDamping
                                                             : ((trust * entry) + offset) / unit);
    }
  }
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>> factored(powers);
  if (factored.info() != Eigen::Success || !powers.diagonal().allFinite()) return result;
  result.cost = powers.diagonal().array().square();
  for (std::int64_t column = 0; column < size; ++column) {
    const float diagonal = powers(column, column);
    powers.col(column).tail(size - column) /= diagonal;
    powers.col(column).head(column).setZero();
  }
  result.shares = std::move(powers);
  return result;
}

}  // namespace

GroupInputs group_inputs(const WeightMatrix& weights, const InputMoments& moments,
                         std::int64_t group, bool bias_takes_mean) {
  const std::int64_t length = weights.length();
  std::vector<double> power(length, 1);
  std::vector<double> means(length);
  for (std::int64_t step = 0; !moments.mean.empty() && step < length; ++step) {
    if (!bias_takes_mean) means[step] = moments.mean[(group * length) + step];
    power[step] = moments.variance[(group * length) + step] + (means[step] * means[step]);
  }
  const double unit = std::reduce(power.begin(), power.end()) / static_cast<double>(length);
  GroupInputs inputs;
  for (const double value : power) {
    inputs.importance.push_back(static_cast<float>(unit > 0 ? (value / unit) + kDamping : 1));
  }
  for (std::size_t i = 0; unit > 0 && i < moments.blocks.size(); ++i) {
    if (moments.blocks[i].group != group) continue;
    inputs.blocks.push_back(with_feedback(moments.blocks[i].steps, moments.covariances[i], moments,
                                          inputs.importance, means, unit));
  }
  if (inputs.blocks.empty()) {
    inputs.blocks.push_back(without_feedback(identity_permutation(length), inputs.importance));
  }
  return inputs;
}

}  // namespace ingot

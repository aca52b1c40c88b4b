#include "passes/quantize/weights/rounding.h"

#include <cmath>

#include "ir/partial_sums.h"
#include "passes/quantize/weights/feedback.h"

namespace ingot {
namespace {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;

/// Products of this and an activation's scale are still normal floats.
constexpr float kSmallestScale = 1e-18F;

/// Rounds the same step of several rows at once, and keeps each run within its bound. All is in
/// multiples of the scale.
class StepRounder {
 public:
  StepRounder(const ArrayXXf& weights, const Grid& grid)
      : weights_(weights), grid_(grid), codes_(ArrayXXf::Zero(weights.rows(), weights.cols())) {
    if (grid.pairs == 0) return;
    const std::int64_t sides = 2 * (run_of(weights.cols() - 1, grid.pairs) + 2);
    room_.setConstant(weights.rows(), sides, kMaxRunSum);
    waiting_.setZero(weights.rows(), sides);
    for (std::int64_t step = 0; step < weights.cols(); ++step) {
      waiting_.col(2 * run_of(step, grid.pairs)) += weights.col(step).max(0);
      waiting_.col((2 * run_of(step, grid.pairs)) + 1) -= weights.col(step).min(0);
    }
  }

  void round(std::int64_t step, const ArrayXf& target) {
    auto codes = codes_.col(step);
    if (grid_.pairs == 0) {
      codes = target.min(grid_.largest).max(grid_.lowest()).rint();
      return;
    }
    for (const int side : {0, 1}) {
      const float sign = side == 0 ? 1 : -1;
      auto room = room_.col((2 * run_of(step, grid_.pairs)) + side);
      auto waiting = waiting_.col((2 * run_of(step, grid_.pairs)) + side);
      waiting = (waiting - (sign * weights_.col(step)).max(0)).max(0);
      // Where the room is short, this weight and those still waiting give way alike.
      taken_ = (sign * target).max(0);
      taken_ = (taken_ * (room / (taken_ + waiting).max(1e-6F)).min(1)).rint();
      taken_ = taken_.min(room).min(grid_.largest);
      for (const std::int64_t neighbour : {step - 1, step + 1}) {
        if (!grid_.bounds_neighbours || neighbour < 0 || neighbour == codes_.cols()) continue;
        taken_ = taken_.min(kMaxRunSum - (sign * codes_.col(neighbour)).max(0));
      }
      room -= taken_;
      codes += sign * taken_;
    }
  }

  const ArrayXXf& codes() const { return codes_; }

 private:
  const ArrayXXf& weights_;
  Grid grid_;
  ArrayXXf codes_;
  /// For each sign of each run: what is left of the bound, and the weights not yet rounded.
  ArrayXXf room_;
  ArrayXXf waiting_;
  ArrayXf taken_;
};

/// Some rows of one group.
struct Chunk {
  std::vector<std::int64_t> rows;
  const GroupInputs* inputs;
};

float peak_of(std::span<const float> row) {
  float peak = kSmallestScale;
  for (const float weight : row) peak = std::max(peak, std::abs(weight));
  return peak;
}

/// Rounds one block's steps. `scales` has a column for each step. Returns each row's error power.
ArrayXf round_block(const Feedback& block, const ArrayXXf& weights, const ArrayXXf& scales,
                    StepRounder& rounder) {
  // Errors reach the steps of their own panel one by one, and earlier panels in one product.
  constexpr std::int64_t kPanel = 32;
  const std::int64_t size = std::ssize(block.steps);
  const bool feeds_back = block.shares.size() > 0;
  Eigen::MatrixXf errors(weights.rows(), feeds_back ? size : 0);
  Eigen::MatrixXf carried = Eigen::MatrixXf::Zero(weights.rows(), kPanel);
  ArrayXf power = ArrayXf::Zero(weights.rows());
  ArrayXf target;
  for (std::int64_t end = size; end > 0; end -= kPanel) {
    const std::int64_t begin = std::max<std::int64_t>(end - kPanel, 0);
    if (feeds_back) {
      carried.noalias() =
          errors.rightCols(size - end) * block.shares.block(end, begin, size - end, end - begin);
    }
    for (std::int64_t k = end - 1; k >= begin; --k) {
      const std::int64_t step = block.steps[k];
      target = weights.col(step) + (carried.col(k - begin).array() / scales.col(step));
      rounder.round(step, target);
      const auto codes = rounder.codes().col(step);
      power += block.cost[k] * ((target - codes) * scales.col(step)).square();
      if (!feeds_back) continue;
      errors.col(k) = (weights.col(step) - codes) * scales.col(step);
      for (std::int64_t j = begin; j < k; ++j) {
        carried.col(j - begin) += block.shares(k, j) * errors.col(k);
      }
    }
  }
  return power;
}

}  // namespace

struct Rounder::Work {
  const WeightMatrix& weights;
  std::vector<GroupInputs> groups;
  std::vector<std::int64_t> probed_rows;
  double probed_power = 0;

  std::vector<Chunk> chunks_of(const std::vector<std::int64_t>& rows) const {
    constexpr std::size_t kChunkRows = 128;
    std::vector<Chunk> chunks;
    for (const std::int64_t row : rows) {
      const GroupInputs* inputs = &groups[weights.group_of(row)];
      if (chunks.empty() || chunks.back().inputs != inputs ||
          chunks.back().rows.size() == kChunkRows) {
        chunks.push_back({{}, inputs});
      }
      chunks.back().rows.push_back(row);
    }
    return chunks;
  }

  /// In real units, for each block of each of the rows.
  ArrayXXf scales_of(const std::vector<std::int64_t>& rows, const RoundingTask& task) const {
    const std::int64_t block = task.block > 0 ? task.block : weights.length();
    ArrayXXf scales(rows.size(), ceil_divide(weights.length(), block));
    std::vector<float> shrunk;
    for (std::int64_t i = 0; i < scales.rows(); ++i) {
      const std::span<const float> importance = groups[weights.group_of(rows[i])].importance;
      for (std::int64_t first = 0; first < weights.length(); first += block) {
        const auto part =
            weights.row(rows[i]).subspan(first, std::min(block, weights.length() - first));
        const float peak = peak_of(part);
        shrunk.assign(part.begin(), part.end());
        for (float& weight : shrunk) weight /= peak;
        const auto choose = task.block > 0 ? best_block_scale : best_scale;
        scales(i, first / block) =
            peak * choose(shrunk, importance.subspan(first, part.size()), task.grid);
      }
    }
    if (task.shares_scale) scales.setConstant(std::ranges::max(scales.reshaped()));
    scales = (scales.abs() < kSmallestScale).select(kSmallestScale, scales);
    // The runtime keeps scales that fit bf16 in half the bytes.
    if (task.block > 0) scales = scales.cast<Eigen::bfloat16>().cast<float>();
    return scales;
  }

  /// Calls `take(row, codes)` for each row, and returns the power of the error.
  template <class Take>
  double round(const std::vector<std::int64_t>& rows, const ArrayXXf& scales,
               const RoundingTask& task, const Take& take) const {
    const std::int64_t length = weights.length();
    double power = 0;
    std::int64_t done = 0;
    for (const Chunk& chunk : chunks_of(rows)) {
      const std::int64_t count = std::ssize(chunk.rows);
      const ArrayXf units = scales.middleRows(done, count).abs().rowwise().maxCoeff();
      ArrayXXf multiples(count, length);
      ArrayXXf step_scales(count, length);
      for (std::int64_t i = 0; i < count; ++i) {
        multiples.row(i) = Eigen::Map<const ArrayXf>(weights.row(chunk.rows[i]).data(), length);
      }
      for (std::int64_t step = 0; step < length; ++step) {
        const auto own = scales.col(task.block > 0 ? step / task.block : 0).segment(done, count);
        multiples.col(step) /= own;
        step_scales.col(step) = own / units;
      }
      StepRounder rounder(multiples, task.grid);
      for (const Feedback& block : chunk.inputs->blocks) {
        power += (round_block(block, multiples, step_scales, rounder).cast<double>() *
                  units.cast<double>().square())
                     .sum();
      }
      for (std::int64_t i = 0; i < count; ++i) take(chunk.rows[i], rounder.codes().row(i));
      done += count;
    }
    return power;
  }

  /// What a row adds to the power of the output, in the units of `round`.
  double signal_power(std::int64_t row) const {
    const std::span<const float> values = weights.row(row);
    const float peak = peak_of(values);
    double power = 0;
    for (const Feedback& block : groups[weights.group_of(row)].blocks) {
      Eigen::VectorXf ordered(block.steps.size());
      for (std::int64_t k = 0; k < ordered.size(); ++k) ordered[k] = values[block.steps[k]] / peak;
      if (block.shares.size() > 0) ordered = block.shares.transpose() * ordered;
      power += (ordered.array().square() * block.cost).sum();
    }
    return power * peak * peak;
  }
};

Rounder::Rounder(const WeightMatrix& weights, const InputMoments& moments, bool bias_takes_mean)
    : work_(std::make_unique<Work>(weights)) {
  constexpr std::int64_t kProbedRows = 32;
  for (std::int64_t group = 0; group < weights.groups; ++group) {
    work_->groups.push_back(group_inputs(weights, moments, group, bias_takes_mean));
  }
  work_->probed_rows = weights.some_rows(kProbedRows);
  for (const std::int64_t row : work_->probed_rows) work_->probed_power += work_->signal_power(row);
}

Rounder::~Rounder() = default;

RoundedRows Rounder::round(const RoundingTask& task) const {
  const WeightMatrix& weights = work_->weights;
  const std::vector<std::int64_t> rows = weights.some_rows(weights.rows());
  const ArrayXXf scales = work_->scales_of(rows, task);
  RoundedRows result{Tensor::uninitialized(ElementType::I8, weights.values.shape()),
                     Tensor::uninitialized(ElementType::F32, {scales.rows(), scales.cols()})};
  std::ranges::copy(scales.reshaped<Eigen::RowMajor>(),
                    result.scales.mutable_values<float>().data());
  std::int8_t* stored = result.codes.mutable_values<std::int8_t>().data();
  work_->round(rows, scales, task, [&](std::int64_t row, const auto& codes) {
    for (std::int64_t step = 0; step < codes.size(); ++step) {
      stored[(row * codes.size()) + step] = static_cast<std::int8_t>(codes[step]);
    }
  });
  return result;
}

double Rounder::expected_decibels(const RoundingTask& task) const {
  const std::vector<std::int64_t>& rows = work_->probed_rows;
  const double error =
      work_->round(rows, work_->scales_of(rows, task), task, [](std::int64_t, const auto&) {});
  return error > 0 ? 10 * std::log10(work_->probed_power / error) : INFINITY;
}

}  // namespace ingot

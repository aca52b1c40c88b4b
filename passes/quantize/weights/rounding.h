// Rounds a weight matrix to integers, with as little error in the layer's output as it can.
#pragma once

#include "passes/quantize/weights/grid.h"
#include "passes/quantize/weights/matrix.h"
#include "passes/quantize/weights/moments.h"

namespace ingot {

struct RoundingTask {
  Grid grid;
  /// The weights of a row that share a scale. 0 for the whole row.
  std::int64_t block = 0;
  /// One scale serves all rows.
  bool shares_scale = false;
};

struct RoundedRows {
  /// s8 [rows, length].
  Tensor codes;
  /// f32 [rows, blocks]. Only those of blocks can be negative.
  Tensor scales;
};

/// Holds what all roundings of one matrix share. Keeps a reference to the weights.
class Rounder {
 public:
  /// `bias_takes_mean` says that the bias will take back the mean of the error.
  Rounder(const WeightMatrix& weights, const InputMoments& moments, bool bias_takes_mean);
  ~Rounder();

  RoundedRows round(const RoundingTask& task) const;

  /// The SQNR that `round` would leave in the layer's output, estimated from a few rows.
  double expected_decibels(const RoundingTask& task) const;

 private:
  struct Work;
  std::unique_ptr<Work> work_;
};

}  // namespace ingot

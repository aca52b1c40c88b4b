// Compares embeddings, which lie along the last axis: their directions, and their neighbours.
#pragma once

#include <optional>

#include "ir/tensor.h"

namespace ingot {

/// A row whose cosine with its reference is below this has gone astray.
inline constexpr double kLeastRowCosine = 0.9;

struct EmbeddingFigures {
  std::int64_t rows = 0;
  std::int64_t stray_rows = 0;
  double mean_cosine = 1;
  double least_cosine = 1;
  /// The share of the first samples whose nearest neighbour among them stays among the nearest
  /// five. A sample with several rows counts as their mean. Nothing if they are few.
  std::optional<double> kept_neighbours;
  std::int64_t samples = 0;
};

class EmbeddingMeter {
 public:
  /// Of one shape.
  void add(const Tensor& reference, const Tensor& candidate);
  EmbeddingFigures result() const;

 private:
  using Vectors = std::vector<std::vector<float>>;

  EmbeddingFigures sums_{.mean_cosine = 0};
  Vectors expected_;
  Vectors found_;
};

}  // namespace ingot

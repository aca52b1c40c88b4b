// The two products of one head: queries by keys, and weights by values.
#pragma once

#include "runtime/kernels/attention/loops.h"
#include "runtime/product/driver.h"

namespace ingot::attention {

struct HeadSizes {
  std::int64_t block_rows;  ///< The most queries at a time.
  std::int64_t keys;
  std::int64_t key_size;
  std::int64_t value_size;
  float scale;  ///< Of the scores.
};

/// Belongs to one thread. The rows of results hold whole vectors.
class HeadProducts {
 public:
  /// `memory` has `bytes_for` at kTensorAlignment.
  HeadProducts(const HeadSizes& sizes, std::byte* memory);
  static std::int64_t bytes_for(const HeadSizes& sizes);

  /// Turns to a head, whose keys and values must stay where they are.
  void read(Strided<const float> keys, Strided<const float> values);

  /// For `size.rows` queries and the first `size.columns` keys.
  void score(Strided<const float> queries, Extent size, Strided<float> scores) const;
  void mix(Strided<const float> weights, Extent size, Strided<float> sums) const;

 private:
  HeadSizes sizes_;
  Strided<const float> key_rows_;
  Strided<const float> value_rows_;
  /// Absent for so few queries that they read the keys and values where they lie.
  std::optional<gemm::Weights> keys_;
  std::optional<gemm::Weights> values_;
  float* score_scales_ = nullptr;
};

}  // namespace ingot::attention

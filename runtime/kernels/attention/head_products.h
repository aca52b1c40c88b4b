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
  bool is_int16;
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
  /// No weight is above 1, and `totals` has the sum of each row.
  void mix(Strided<const float> weights, Extent size, const float* totals,
           Strided<float> sums) const;

 private:
  /// The keys or the values as the right side of a product.
  struct Packed {
    /// Takes its memory from the front of `memory`.
    Packed(std::int64_t depth, std::int64_t columns, bool is_int16, std::byte*& memory);
    static std::int64_t bytes_for(std::int64_t depth, std::int64_t columns, bool is_int16);

    /// Makes `rounded` from `real`, times a factor.
    void round(float factor);

    gemm::Weights real;
    std::optional<gemm::Weights> rounded;
    /// Whether `rounded` holds this head.
    bool is_rounded = false;
  };

  void multiply(const gemm::Weights& weights, Strided<const float> rows, std::int64_t count,
                std::int64_t depth, std::int64_t columns, const float* scales,
                Strided<float> sums) const;

  HeadSizes sizes_;
  Strided<const float> key_rows_;
  Strided<const float> value_rows_;
  /// Absent for so few queries that they read the keys and values where they lie.
  std::optional<Packed> keys_;
  std::optional<Packed> values_;
  float* score_scales_ = nullptr;
  std::byte* scratch_ = nullptr;
  /// What rounding the values adds to a result's squares, for each unit of its total.
  float value_noise_ = 0;
};

}  // namespace ingot::attention

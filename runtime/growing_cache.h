// Keys or values that attention appends to in place.
#pragma once

#include <unordered_map>

#include "ir/graph.h"

namespace ingot {

/// f32 [batch, heads, rows, size], stored with spare rows behind those of each head.
class GrowingCache {
 public:
  explicit GrowingCache(const Tensor& dense) : storage_(dense.clone()), shape_(dense.shape()) {}

  const Extents& shape() const { return shape_; }
  Tensor dense() const { return with_capacity(shape_[kRowAxis]); }

  /// The whole storage, with room for so many rows. They count only after `set_rows`.
  Tensor room_for(std::int64_t rows);
  void set_rows(std::int64_t rows) { shape_[kRowAxis] = rows; }

  /// Has the cache's shape, for those who read nothing else.
  Tensor stand_in() const { return stand_in(shape_); }
  Tensor stand_in(const Extents& shape) const;

  static constexpr std::size_t kRowAxis = 2;

 private:
  Tensor with_capacity(std::int64_t rows) const;

  Tensor storage_;
  Extents shape_;
};

/// By the output of attention that each takes the place of.
using GrowingCaches = std::unordered_map<const Value*, GrowingCache*>;

/// Whether one attention alone reads the elements of `past`, and gives them back as `present`,
/// whose elements no node reads.
bool can_grow_in_place(const Value& past, const Value& present);

}  // namespace ingot

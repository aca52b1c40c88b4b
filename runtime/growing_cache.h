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

struct CacheInRun {
  GrowingCache* cache;
  const Value* past;
  const Node* appender;
};

/// By the output that each takes the place of.
using GrowingCaches = std::unordered_map<const Value*, CacheInRun>;

/// The attention that alone reads the elements of `past`, and gives them back as this output of the
/// graph, which no node reads. It may be in a branch of an If. Null if there is none.
const Node* appender_of(const Value& past, const Graph& graph, std::size_t index);

/// Those that an If passes through. Raises BrokenAssumption if they grow in its other branch.
GrowingCaches caches_in_branch(const GrowingCaches& caches, const Node& node, const Graph& branch);

}  // namespace ingot

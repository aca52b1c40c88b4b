// Turns attention's scores into weights: the node's steps and masks, and the powers of its Softmax.
#pragma once

#include "runtime/kernels/attention/loops.h"

namespace ingot::attention {

/// A head of the queries.
struct Head {
  std::int64_t batch;
  std::int64_t index;
};

/// Some queries of one head.
struct QueryBlock {
  Head head;
  std::int64_t first;
  /// Keys that the masks hide from all of them are not read.
  bool skips_keys;
};

class Weighing {
 public:
  /// `scores` is [batch, heads, queries, keys].
  Weighing(const FusedAttention& op, const Operands& in, Extents scores);

  /// For one query: each group of heads becomes the queries of one head.
  void join_heads(std::int64_t group);

  /// Whether masks may hide a block's last keys.
  bool may_skip_keys() const;
  /// Finds those keys. Call it in each run.
  void read_mask(Inputs in, std::int64_t block_rows);
  /// At least 1. Without `skips_keys` it is all of them.
  std::int64_t keys_read_by(const QueryBlock& block, std::int64_t rows) const;

  bool is_hidden(Inputs in, const QueryBlock& block, std::int64_t row) const;

  /// The weights are not yet normalized, so this gives each row's total.
  void weigh(Inputs in, const QueryBlock& block, Strided<float> scores, Extent size,
             float* totals) const;

 private:
  std::int64_t keys_seen_by(std::int64_t query) const;
  bool ends_with_mask() const;

  FusedAttention op_;
  Loops loops_ = find_loops();
  Extents scores_;
  std::vector<Extents> operand_strides_;
  /// For each item and query, the keys that the last mask leaves to it and those before it in its
  /// block. Empty if that is not known.
  Extents mask_ends_;
};

}  // namespace ingot::attention

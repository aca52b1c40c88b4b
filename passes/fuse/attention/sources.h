// Traces attention's queries, keys and values back to the tensors that already hold them.
#pragma once

#include "ir/graph.h"
#include "ir/ops/fused/head_view.h"

namespace ingot {

/// The heads are those in `value`, times `scale`. Columns may be spread over several axes.
struct HeadSource {
  Value* value;
  HeadView view;
  double scale = 1;
  /// The nodes that need not run for attention to read it, last one first.
  std::vector<const Node*> skipped;
};

struct TraceOptions {
  bool takes_scale = false;
  /// Goes no further than split heads that are an output of the graph: they may be a cache.
  bool stops_at_outputs = false;
};

/// The earliest source, through reshapes, transposes, slices and scalings.
HeadSource trace_heads(HeadSource from, TraceOptions options);

/// Looks through the Expand that repeats each split head for a group of query heads.
HeadSource skip_repetition(HeadSource from);

}  // namespace ingot

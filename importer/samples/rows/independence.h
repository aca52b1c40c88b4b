// Shows from a graph that it treats the rows of an array independently, so that runs on pieces of
// the array give the pieces of what one run on the whole gives.
#pragma once

#include <set>

#include "ir/graph.h"

namespace ingot {

/// Where the rows lie in a tensor: one of its axes is [outer, rows, inner], merged.
struct RowPlace {
  std::int64_t axis = 0;
  std::int64_t outer = 1;
  std::int64_t inner = 1;

  bool operator==(const RowPlace&) const = default;

  /// The runs of elements that each row has in a tensor of this shape.
  std::int64_t runs(const Extents& shape) const { return element_count(shape, 0, axis) * outer; }

  /// The elements in each of them.
  std::int64_t run_length(const Extents& shape) const {
    return inner * element_count(shape, axis + 1, std::ssize(shape));
  }
};

/// For each output. Nothing for one that is the same whatever the rows are.
using OutputPlaces = std::vector<std::optional<RowPlace>>;

struct RowQuestion {
  /// Of the tensors that a run is fed, by input.
  std::map<std::string, Extents> shapes;
  /// The inputs that are cut along their first axis. The others go whole to every piece.
  std::set<std::string> cut;
  /// The size of that axis, from 2 up, if it is always the same. Its size in `shapes` is not read.
  std::optional<std::int64_t> fixed_rows;

  auto operator<=>(const RowQuestion&) const = default;
};

struct RowAnswer {
  /// Why independence is not shown, as in "node 'lstm' (LSTM) may join the rows". Empty if it is.
  std::string obstacle;
  /// The obstacle is that the graph does not take these shapes at all.
  bool is_refused = false;
  OutputPlaces outputs;
  /// What one row takes in the largest tensor that it is followed to.
  std::int64_t row_bytes = 1;

  bool is_shown() const { return obstacle.empty(); }
};

/// Runs nothing on data. An operator that it does not understand is an obstacle.
RowAnswer follow_rows(const Graph& graph, const RowQuestion& question);

}  // namespace ingot

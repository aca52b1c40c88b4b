#include "passes/fuse/shared_constants.h"

#include <cstring>

#include "ir/ops/indexing/slice.h"

namespace ingot {
namespace {

/// A smaller constant takes less room than the nodes that would cut it out.
constexpr std::size_t kLeastBytes = 4096;

void collect_constants(const Graph& graph, std::vector<Tensor>& found) {
  for (const Value* value : graph.constants()) {
    if (value->is_read() && value->constant()->byte_size() >= kLeastBytes) {
      found.push_back(*value->constant());
    }
  }
  for (const Node& node : graph.nodes()) {
    for (const Graph& body : node.bodies) collect_constants(body, found);
  }
}

/// Where `part` starts along this axis of a matrix that holds it.
std::optional<std::int64_t> find_part(const Tensor& whole, const Tensor& part, std::int64_t axis) {
  if (whole.type() != part.type() || whole.rank() != 2 || part.rank() != 2 ||
      whole.shape()[1 - axis] != part.shape()[1 - axis]) {
    return std::nullopt;
  }
  const std::size_t whole_row = whole.byte_size() / whole.shape()[0];
  const std::size_t part_row = part.byte_size() / part.shape()[0];
  const std::size_t step = axis == 0 ? whole_row : byte_width(whole.type());
  for (std::int64_t start = 0; start + part.shape()[axis] <= whole.shape()[axis]; ++start) {
    std::int64_t row = 0;
    while (row < part.shape()[0] && std::memcmp(whole.data() + (start * step) + (row * whole_row),
                                                part.data() + (row * part_row), part_row) == 0) {
      ++row;
    }
    if (row == part.shape()[0]) return start;
  }
  return std::nullopt;
}

class Sharer {
 public:
  Sharer(const Graph& graph, const Graph& fallback) {
    collect_constants(graph, candidates_);
    std::vector<Tensor> own;
    collect_constants(fallback, own);
    for (const Tensor& tensor : own) unshared_.insert(tensor.data());
    // Most constants passed through both graphs untouched.
    std::set<const void*> common;
    for (const Tensor& tensor : candidates_) {
      if (unshared_.erase(tensor.data()) > 0) common.insert(tensor.data());
    }
    std::erase_if(candidates_,
                  [&](const Tensor& tensor) { return common.contains(tensor.data()); });
  }

  void share(Graph& graph) const {
    for (Node& node : graph.nodes()) {
      for (Graph& body : node.bodies) share(body);
    }
    for (Value* value : graph.constants()) {
      if (!value->is_read() || !unshared_.contains(value->constant()->data())) continue;
      if (Value* shared = shared_form(graph, *value->constant())) {
        shared->origin = value->origin;
        graph.replace_uses(value, shared);
        graph.erase_if_unread(value);
      }
    }
  }

 private:
  Value* shared_form(Graph& graph, const Tensor& tensor) const {
    const auto equal = std::ranges::find(candidates_, tensor);
    if (equal != candidates_.end()) return graph.add_constant(*equal);
    const auto list = [&](std::int64_t number) {
      return graph.add_constant(Tensor::vector(Extents{number}));
    };
    for (const Tensor& whole : candidates_) {
      for (const std::int64_t axis : {0, 1}) {
        const std::optional<std::int64_t> start = find_part(whole, tensor, axis);
        if (!start) continue;
        NodeSpec slice{Slice{},
                       {graph.add_constant(whole), list(*start),
                        list(*start + tensor.shape()[axis]), list(axis)}};
        const Node* first = graph.nodes().empty() ? nullptr : &graph.nodes().front();
        return graph.add_node(std::move(slice), first).output();
      }
    }
    return nullptr;
  }

  /// The constants that only the main graph has, and the elements of those that only the fallback
  /// has.
  std::vector<Tensor> candidates_;
  std::set<const void*> unshared_;
};

}  // namespace

void share_constants(const Graph& graph, Graph& fallback) {
  Sharer(graph, fallback).share(fallback);
}

}  // namespace ingot

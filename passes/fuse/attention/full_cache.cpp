// A cache with a length for each item of the batch is nearly always full, and then simply grows at
// its end, as FusedAttention's does. This assumes so, and adds a node that checks it.
#include "ir/inference.h"
#include "ir/ops/fused/cache_update.h"
#include "ir/ops/shape/concat.h"
#include "passes/fuse/passes.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// The updates have the same lengths, and the pasts of all are there before the first.
void append_instead(Graph& graph, const std::vector<Node*>& updates) {
  Node& first = *updates.front();
  std::vector checked{first.input(CacheUpdate::kFresh), first.input(CacheUpdate::kOffsets),
                      first.input(CacheUpdate::kLongest)};
  for (const Node* update : updates) checked.push_back(update->input(CacheUpdate::kPast));
  graph.set_input(first, CacheUpdate::kFresh,
                  graph.add_node({RequireFullCache{}, checked}, &first).output());
  for (const Node* update : updates) {
    const std::vector parts{update->input(CacheUpdate::kPast), update->input(CacheUpdate::kFresh)};
    Value* all = graph.add_node({Concat{2}, parts, 1, update->origins}, update).output();
    all->origin = update->output()->origin;
    for (Value* output : update->outputs()) graph.replace_uses(output, all);
  }
}

bool may_be_full(const Node& update) {
  const Operands in = update.operands();
  return in.ranked(CacheUpdate::kPast) &&
         !differ(in.dims(CacheUpdate::kPast).at(2),
                 in.contents(CacheUpdate::kLongest).value_or(Dims(1)).front());
}

void assume_full(Graph& graph, PassRecord& record) {
  std::vector<std::vector<Node*>> groups;
  for (Node& node : graph.nodes()) {
    if (!node.op().is<CacheUpdate>() || !may_be_full(node)) continue;
    const auto shares = [&](std::size_t slot) {
      return groups.back().front()->input(slot) == node.input(slot);
    };
    if (groups.empty() || !shares(CacheUpdate::kOffsets) || !shares(CacheUpdate::kLongest) ||
        node.input(CacheUpdate::kPast)->producer() != nullptr) {
      groups.emplace_back();
    }
    groups.back().push_back(&node);
    ++record.changes;
    record.assumes = true;
  }
  for (const std::vector<Node*>& updates : groups) append_instead(graph, updates);
  if (groups.empty()) return;
  erase_unread_nodes(graph);
  refresh_types(graph);
}

}  // namespace

Pass assume_full_caches() {
  return {"assume-full-cache",
          "Takes the items of a batch to have caches of equal length, and checks that in each run.",
          assume_full};
}

}  // namespace ingot

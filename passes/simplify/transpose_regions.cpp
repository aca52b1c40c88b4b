#include "passes/simplify/transpose_regions.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/permuted_node.h"

namespace ingot {
namespace {

using Members = std::unordered_set<const Node*>;

/// A node that moves no data costs next to nothing, but is still a node.
constexpr int kViewCost = 1;
constexpr int kCopyCost = 4;

/// Bounds the work on one region. Real ones have one or two orders at their border.
constexpr std::size_t kMaxOrders = 4;

int cost_of(const Dims& shape, const Permutation& permutation) {
  if (keeps_element_order(shape, permutation)) {
    return std::ranges::is_sorted(permutation) || permute(shape, permutation) == shape ? 0
                                                                                       : kViewCost;
  }
  return kCopyCost;
}

bool is_view(const Node* node) { return node != nullptr && node->op().has(Trait::Reshapes); }

bool reads_as_data(const Use& use, const Members& members) {
  return members.contains(use.node) && use.slot < use.node->data_inputs().size();
}

/// What it costs more to hand the members this value from outside in transposed form.
int entry_cost(const Value& value, const Permutation& permutation, const Members& members) {
  const Dims shape = at_rank(*value.type.shape, permutation.size());
  if (value.constant() != nullptr || product(shape) == 1) return 0;
  const Node* producer = value.producer();
  const auto goes_away = [&] {
    return !value.is_graph_output() && std::ranges::all_of(value.uses(), [&](const Use& use) {
      return reads_as_data(use, members) || use.node->op().is<Shape>();
    });
  };
  const bool is_full_rank = value.type.shape->size() == shape.size();
  if (const auto before = transposition_of(producer); before && is_full_rank) {
    const Dims& source = *producer->input(0)->type.shape;
    return cost_of(source, permute(*before, permutation)) -
           (goes_away() ? cost_of(source, *before) : 0);
  }
  if (is_view(producer) && keeps_element_order(shape, permutation) && goes_away()) {
    return producer->input(0)->type.shape == permute(shape, permutation) ? -kViewCost : 0;
  }
  if (is_full_rank) return cost_of(shape, permutation);
  return kViewCost + (keeps_element_order(shape, permutation) ? 0 : kCopyCost);
}

/// What it costs more to serve the value's other readers from its transposed form.
int exit_cost(const Value& value, const Permutation& permutation, const Members& members) {
  const Dims moved = permute(*value.type.shape, permutation);
  const Permutation back = inverse(permutation);
  bool needs_original = value.is_graph_output();
  int cost = 0;
  for (const Use& use : value.uses()) {
    if (reads_as_data(use, members) || use.node->op().is<Shape>()) continue;
    if (const std::optional<Permutation> after = transposition_of(use.node)) {
      cost += cost_of(moved, permute(back, *after)) - cost_of(*value.type.shape, *after);
    } else if (is_view(use.node) && keeps_element_order(moved, back)) {
      cost -= use.node->output()->type.shape == moved ? kViewCost : 0;
    } else {
      needs_original = true;
    }
  }
  return cost + (needs_original ? cost_of(moved, back) : 0);
}

int border_cost(const Relayout& relayout) {
  const Members members(relayout.nodes.begin(), relayout.nodes.end());
  const Members none;
  std::unordered_set<const Value*> counted;
  int cost = 0;
  for (const Node* node : relayout.nodes) {
    for (const Value* input : node->data_inputs()) {
      if (input != nullptr && counted.insert(input).second) {
        cost += entry_cost(*input, relayout.permutation, members);
      }
    }
    const Permutation result = permuted_node(*node, relayout.permutation).result;
    const bool stays_inside = result.size() == relayout.permutation.size();
    for (const Value* output : node->outputs()) {
      if (stays_inside) counted.insert(output);
      cost += exit_cost(*output, result, stays_inside ? members : none);
    }
  }
  return cost;
}

/// The nodes that depend on a Transpose which the permutation undoes.
TransposeRegion after_transposes(const TransposeRegion& region, const Permutation& permutation) {
  const Permutation undone = inverse(permutation);
  Members reached;
  TransposeRegion part;
  for (Node* node : region) {
    const auto follows = [&](const Value* input) {
      return input != nullptr &&
             (reached.contains(input->producer()) || transposition_of(input->producer()) == undone);
    };
    if (std::ranges::none_of(node->data_inputs(), follows)) continue;
    reached.insert(node);
    part.push_back(node);
  }
  return part;
}

/// The nodes that lead to a Transpose by the permutation.
TransposeRegion before_transposes(const TransposeRegion& region, const Permutation& permutation) {
  Members reached;
  TransposeRegion part;
  const auto leads = [&](const Use& use) {
    return reached.contains(use.node) || transposition_of(use.node) == permutation;
  };
  for (Node* node : std::views::reverse(region)) {
    const auto has_such_use = [&](const Value* output) {
      return std::ranges::any_of(output->uses(), leads);
    };
    if (std::ranges::none_of(node->outputs(), has_such_use)) continue;
    reached.insert(node);
    part.push_back(node);
  }
  std::ranges::reverse(part);
  return part;
}

/// The permutations that would cancel a Transpose at the region's border.
std::set<Permutation> promising_orders(const TransposeRegion& region) {
  const std::optional<std::int64_t> rank = permutable_rank(*region.front());
  std::set<Permutation> orders;
  const auto consider = [&](const Permutation& order) {
    if (std::ssize(order) == rank && orders.size() < kMaxOrders) orders.insert(order);
  };
  for (const Node* node : region) {
    for (const Value* input : node->data_inputs()) {
      if (input == nullptr) continue;
      if (const auto before = transposition_of(input->producer())) consider(inverse(*before));
    }
    for (const Value* output : node->outputs()) {
      for (const Use& use : output->uses()) {
        if (const auto after = transposition_of(use.node)) consider(*after);
      }
    }
  }
  return orders;
}

/// Numbers the regions in the order in which it is asked about them.
class RegionLabels {
 public:
  std::optional<std::size_t> label_of(Node& seed) {
    if (const auto found = labels_.find(&seed); found != labels_.end()) return found->second;
    const std::optional<std::int64_t> rank = permutable_rank(seed);
    if (!rank) return std::nullopt;
    std::vector<const Node*> pending;
    const auto join = [&](const Node* node) {
      if (node == nullptr || labels_.contains(node) || permutable_rank(*node) != rank) return;
      labels_[node] = count_;
      pending.push_back(node);
    };
    const auto cross = [&](const Value* value) {
      if (known_rank(value) != rank || value->constant() != nullptr ||
          !crossed_.insert(value).second) {
        return;
      }
      join(value->producer());
      for (const Use& use : value->uses()) join(use.node);
    };
    for (join(&seed); !pending.empty();) {
      const Node* node = pending.back();
      pending.pop_back();
      std::ranges::for_each(node->data_inputs(), cross);
      std::ranges::for_each(node->outputs(), cross);
    }
    return count_++;
  }

 private:
  std::unordered_map<const Node*, std::size_t> labels_;
  std::unordered_set<const Value*> crossed_;
  std::size_t count_ = 0;
};

}  // namespace

std::optional<Permutation> transposition_of(const Node* node) {
  const auto* transpose = node != nullptr ? node->op().as<Transpose>() : nullptr;
  if (transpose == nullptr || !known_rank(node->output())) return std::nullopt;
  const std::optional<std::int64_t> rank = known_rank(node->input(0));
  return rank ? std::optional(transpose->permutation(*rank)) : std::nullopt;
}

Dims at_rank(Dims shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), Dim(1));
  return shape;
}

std::vector<TransposeRegion> find_transpose_regions(Graph& graph) {
  RegionLabels labels;
  std::vector<TransposeRegion> regions;
  for (Node& node : graph.nodes()) {
    const std::optional<std::size_t> label = labels.label_of(node);
    if (!label) continue;
    if (*label == regions.size()) regions.emplace_back();
    regions[*label].push_back(&node);
  }
  return regions;
}

std::optional<Relayout> best_relayout(const TransposeRegion& region) {
  std::optional<Relayout> best;
  int lowest = 0;
  for (const Permutation& order : promising_orders(region)) {
    const TransposeRegion after = after_transposes(region, order);
    // Among equals the smallest change wins.
    for (const TransposeRegion& part :
         {before_transposes(after, order), after, before_transposes(region, order), region}) {
      Relayout candidate{part, order};
      const int cost = border_cost(candidate);
      if (cost >= lowest) continue;
      lowest = cost;
      best = std::move(candidate);
    }
  }
  return best;
}

}  // namespace ingot

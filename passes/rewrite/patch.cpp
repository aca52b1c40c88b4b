#include "passes/rewrite/patch.h"

#include <bit>
#include <ranges>

namespace ingot {
namespace {

/// A constant with one element can still raise the rank of what it is broadcast with.
bool can_stand_for(const Type& fresh, const Type& old) {
  if (fresh.element != old.element || fresh.is_sequence != old.is_sequence ||
      fresh.is_optional != old.is_optional) {
    return false;
  }
  return !fresh.shape || !old.shape ||
         std::ranges::equal(*fresh.shape, *old.shape, std::not_fn(differ));
}

bool same_shape(const Type& a, const Type& b) { return a.shape && b.shape && *a.shape == *b.shape; }

}  // namespace

void append_origins(std::vector<std::string>& origins, std::vector<std::string> more) {
  if (origins.empty()) {
    origins = std::move(more);
    return;
  }
  const std::size_t before = origins.size();
  std::ranges::move(more, std::back_inserter(origins));
  // A long list is searched only when it has doubled, or a long chain would take quadratic time.
  constexpr std::size_t kShort = 64;
  if (before > kShort && std::bit_width(before) == std::bit_width(origins.size())) return;
  std::set<std::string> seen;
  std::erase_if(origins, [&](const std::string& origin) { return !seen.insert(origin).second; });
}

Rewrite decline(std::string reason) {
  Rewrite refusal(nullptr);
  refusal.reason = std::move(reason);
  return refusal;
}

Patch::~Patch() {
  // Erasing a value takes unread producers along, so only those unread by now are safe to name.
  std::erase_if(added_, [](const Value* value) { return value->is_read(); });
  for (Value* value : added_) graph_.erase_if_unread(value);
}

Value* Patch::constant(const Tensor& tensor) {
  return added_.emplace_back(graph_.add_constant(tensor));
}

Value* Patch::insert(NodeSpec spec) {
  return added_.emplace_back(graph_.add_node(std::move(spec), &match_.root()).output());
}

Value* Patch::add(Operator op, std::vector<Value*> inputs, std::size_t output_count) {
  Value* output = insert({std::move(op), std::move(inputs), output_count, match_.root().origins});
  heirs_.push_back(output->producer());
  return output;
}

Value* Patch::add_helper(Operator op, std::vector<Value*> inputs, const Node* origin,
                         std::size_t output_count) {
  NodeSpec spec{std::move(op), std::move(inputs), output_count};
  if (origin != nullptr) spec.origins = origin->origins;
  return insert(std::move(spec));
}

void Patch::replace(Value* old_value, Value* new_value) {
  replacements_.emplace_back(old_value, new_value);
}

Value* Patch::replacement_for(const Value* value) const {
  const auto found = std::ranges::find(replacements_, value, &std::pair<Value*, Value*>::first);
  return found == replacements_.end() ? nullptr : found->second;
}

/// The matched nodes, less those that the patch itself still reads.
Patch::Nodes Patch::replaced_nodes() const {
  Nodes needed;
  for (const auto& [old_value, new_value] : replacements_) needed.insert(new_value->producer());
  const auto need_inputs = [&](const Node& node) {
    for (const Value* input : node.inputs()) {
      if (input != nullptr) needed.insert(input->producer());
    }
  };
  for (const Value* value : added_) {
    if (value->producer() != nullptr) need_inputs(*value->producer());
  }
  Nodes replaced;
  for (const Node* node : matched()) {
    if (needed.contains(node)) {
      need_inputs(*node);
    } else {
      replaced.insert(node);
    }
  }
  return replaced;
}

std::optional<std::string> Patch::find_outside_use(Nodes& replaced,
                                                   std::vector<Use>& shape_readers) const {
  const Type& result = replacements_.back().second->type;
  for (const Node* node : matched()) {
    if (!replaced.contains(node)) continue;
    for (const Value* output : node->outputs()) {
      if (replacement_for(output) != nullptr) continue;
      std::string reader = output->is_graph_output() ? "the graph's outputs" : "";
      for (const Use& use : output->uses()) {
        if (replaced.contains(use.node)) continue;
        if (use.node->op().has(Trait::ReadsShapeOnly) && same_shape(output->type, result)) {
          shape_readers.push_back(use);
        } else {
          reader = to_string(*use.node);
        }
      }
      if (reader.empty()) continue;
      if (node == &match_.root() || !node->op().has(Trait::Cheap)) {
        return formatted("{} is also needed by {}", quote(output->origin.tensor), reader);
      }
      // It stays, and so becomes an outside reader of its own producers, which come later here.
      replaced.erase(node);
    }
  }
  return std::nullopt;
}

/// Moves the nodes that stand before the patch but will depend on it to behind it. Returns false,
/// having moved nothing, if the patch depends on one of them.
bool Patch::make_room(const std::vector<Use>& redirected) {
  if (redirected.empty()) return true;
  Nodes dependent;
  for (const Use& use : redirected) dependent.insert(use.node);
  const auto is_added = [&](const Node& node) {
    return node.output_count() > 0 && std::ranges::count(added_, node.output()) > 0;
  };
  const auto is_matched = [&](const Node& node) {
    return std::ranges::count(matched(), &node) > 0;
  };

  // Every redirected reader stands after the first matched node.
  auto position = Graph::position_of(match_.root());
  for (std::size_t seen = 1; seen < matched().size();) seen += is_matched(*--position) ? 1 : 0;
  std::vector<const Node*> to_move;
  for (; &*position != &match_.root(); ++position) {
    const bool depends = dependent.contains(&*position) ||
                         std::ranges::any_of(position->inputs(), [&](const Value* input) {
                           return input != nullptr && dependent.contains(input->producer());
                         });
    if (!depends) continue;
    if (is_added(*position) || is_matched(*position)) return false;
    dependent.insert(&*position);
    to_move.push_back(&*position);
  }
  for (const Node* node : to_move) graph_.move_before(*node, &match_.root());
  return true;
}

void Patch::inherit_origins(const Nodes& replaced) {
  // A node is named after its first origin, which should be the one that does the work.
  std::vector<std::string> origins;
  for (const bool cheap : {false, true}) {
    for (Node* node : std::views::reverse(matched())) {
      if (!replaced.contains(node) || node->op().has(Trait::Cheap) != cheap) continue;
      append_origins(origins, std::move(node->origins));
    }
  }
  for (std::size_t i = 1; i < heirs_.size(); ++i) heirs_[i]->origins = origins;
  if (!heirs_.empty()) heirs_.front()->origins = std::move(origins);
  for (const auto& [old_value, new_value] : replacements_) {
    if (std::ranges::count(added_, new_value) > 0) new_value->origin = old_value->origin;
  }
}

std::optional<std::string> Patch::commit(Value* replacement) {
  Value* const result = match_.root().output();
  replace(result, replacement);
  for (const auto& [old_value, new_value] : replacements_) {
    if (!can_stand_for(new_value->type, old_value->type)) {
      return formatted("the result would be {}, not {}", new_value->type, old_value->type);
    }
  }
  Nodes replaced = replaced_nodes();
  std::vector<Use> shape_readers;
  if (auto objection = find_outside_use(replaced, shape_readers)) return objection;
  std::vector<Use> redirected = shape_readers;
  for (const auto& [old_value, new_value] : replacements_) {
    if (old_value->producer() == &match_.root()) continue;
    std::ranges::copy_if(old_value->uses(), std::back_inserter(redirected),
                         [&](const Use& use) { return !replaced.contains(use.node); });
  }
  if (!make_room(redirected)) return "one of its inputs depends on a value that it would replace";

  inherit_origins(replaced);
  for (const Use& use : shape_readers) graph_.set_input(*use.node, use.slot, replacement);
  for (const auto& [old_value, new_value] : replacements_) {
    const std::set<Use> readers = old_value->uses();
    graph_.replace_uses(old_value, new_value);
    // The replaced nodes keep reading each other, so that they are erased together.
    for (const Use& use : readers) {
      if (replaced.contains(use.node)) graph_.set_input(*use.node, use.slot, old_value);
    }
  }
  // What is left unread goes with the destructor, the matched nodes too.
  added_.push_back(result);
  return std::nullopt;
}

}  // namespace ingot

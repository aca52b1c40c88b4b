// Keeps the first of equal constants, and of equal nodes on the same inputs.
#include <cstring>
#include <unordered_map>

#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// Unlike a hash, this reads only the first bytes of weights that differ.
struct ByContents {
  bool operator()(const Value* first, const Value* second) const {
    const Tensor& a = *first->constant();
    const Tensor& b = *second->constant();
    if (a.type() != b.type()) return a.type() < b.type();
    if (a.shape() != b.shape()) return a.shape() < b.shape();
    return a.size() > 0 && std::memcmp(a.data(), b.data(), a.byte_size()) < 0;
  }
};

void merge_constants(Graph& graph, PassRecord& record) {
  std::set<Value*, ByContents> distinct;
  for (Value* constant : graph.constants()) {
    const auto [first, is_new] = distinct.insert(constant);
    if (is_new) continue;
    graph.replace_uses(constant, *first);
    graph.erase_if_unread(constant);
    ++record.changes;
  }
}

bool may_have_a_twin(const Node& node) {
  return node.output_count() > 0 && !node.op().has(Trait::Opaque) && node.bodies.empty();
}

/// Equal for equal nodes. It abbreviates attributes, so others may share it.
std::string key_of(const Node& node) {
  Extents inputs;
  for (const Value* input : node.inputs()) {
    inputs.push_back(input != nullptr ? static_cast<std::int64_t>(input->id()) : -1);
  }
  // The order of three terms decides how their sum is rounded.
  if (node.op().has(Trait::Commutative) && inputs.size() == 2) std::ranges::sort(inputs);
  std::string key = formatted("{} {}", node.op(), node.output_count());
  for (const std::int64_t id : inputs) key += " " + std::to_string(id);
  return key;
}

void merge_nodes(Graph& graph, PassRecord& record) {
  std::unordered_map<std::string, std::vector<Node*>> seen;
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    Node& node = *next++;
    if (!may_have_a_twin(node)) continue;
    std::vector<Node*>& alike = seen[key_of(node)];
    const auto twin = std::ranges::find(alike, node.op(), &Node::op);
    if (twin == alike.end()) {
      alike.push_back(&node);
      continue;
    }
    append_origins((*twin)->origins, node.origins);
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      graph.replace_uses(node.output(i), (*twin)->output(i));
    }
    // The twin still reads the inputs, so nothing else goes.
    graph.erase_if_unread(node.output());
    ++record.changes;
  }
}

}  // namespace

Pass merge_duplicates() {
  return {"merge-duplicates", "Stores equal constants once, and computes equal nodes once.",
          [](Graph& graph, PassRecord& record) {
            merge_constants(graph, record);
            merge_nodes(graph, record);
          }};
}

}  // namespace ingot

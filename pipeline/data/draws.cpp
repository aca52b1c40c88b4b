#include "pipeline/data/draws.h"

#include <random>

#include "ir/custom_operator.h"
#include "ir/ops/random/random.h"

namespace ingot {
namespace {

float seed_for(const std::string& name) {
  // A float holds every whole number below this.
  constexpr std::uint32_t kSeeds = 1U << 24U;
  std::array<std::uint32_t, 1> word{};
  std::seed_seq(name.begin(), name.end()).generate(word.begin(), word.end());
  return static_cast<float>(word[0] % kSeeds);
}

template <class... Ops>
std::optional<Operator> seeded(const Node& node) {
  std::optional<Operator> result;
  const auto seed = [&]<class Op>(const Op* op) {
    if (op == nullptr || op->seed) return;
    Op copy = *op;
    copy.seed = seed_for(node.name());
    result = copy;
  };
  (seed(node.op().as<Ops>()), ...);
  return result;
}

void seed_nodes(Graph& graph) {
  std::vector<std::pair<Node*, Operator>> changes;
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) seed_nodes(body);
    if (const auto op = seeded<RandomUniform, RandomNormal, RandomUniformLike, RandomNormalLike,
                               Bernoulli, Multinomial>(node)) {
      changes.emplace_back(&node, *op);
    }
  }
  std::unique_ptr<Graph> fallback = std::move(graph.fallback);
  for (const auto& [node, op] : changes) {
    Value* drawn = graph.add_node({op, node->inputs(), 1, node->origins}, node).output();
    drawn->origin = node->output()->origin;
    graph.replace_uses(node->output(), drawn);
    graph.erase_if_unread(node->output());
  }
  if (fallback) seed_nodes(*fallback);
  graph.fallback = std::move(fallback);
}

}  // namespace

const Node* random_node(const Graph& graph) {
  const Node* found = nullptr;
  for_each_node(graph, [&](const Node& node) {
    if (found == nullptr && node.op().has(Trait::Opaque) && !is_custom(node.op())) found = &node;
  });
  return found;
}

Model with_equal_draws(Model model) {
  seed_nodes(model.graph);
  return model;
}

void note_equal_draws(const Graph& graph, const Notes& notes) {
  if (const Node* node = random_node(graph))
    notes(formatted("{} is random, so both models are compared under equal draws", *node));
}

}  // namespace ingot

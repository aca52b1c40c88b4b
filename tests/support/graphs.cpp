#include "tests/support/graphs.h"

#include "ir/ops/control/loop.h"

namespace ingot::test {

Graph idle_loop() {
  const Type counter{ElementType::I64, Dims{}};
  Graph body(Graph::Role::Body);
  Value* iteration = body.add_input("iteration", counter);
  body.add_output("condition", body.add_input("condition", {ElementType::Bool, Dims{}}));
  body.add_input("carried", counter);
  body.add_output("carried", iteration);

  Graph graph;
  Value* trips = graph.add_input("trips", counter);
  NodeSpec loop{Loop{3}, {trips, nullptr, trips}};
  loop.bodies.push_back(std::move(body));
  graph.add_output("last", graph.add_node(std::move(loop)).output());
  return graph;
}

}  // namespace ingot::test

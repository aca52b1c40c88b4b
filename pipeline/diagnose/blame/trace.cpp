#include "pipeline/diagnose/blame/trace.h"

#include "pipeline/diagnose/blame/oracle.h"

namespace ingot {

Trace::Trace(const Graph& graph, const Feed& feed, const SessionOptions& options)
    : program_(std::make_shared<const Program>(Model{graph.clone()})), flow_(program_->graph()) {
  add_constants(program_->graph());
  for (const GraphInput& input : program_->graph().inputs()) {
    const auto fed = feed.find(input.name);
    const Datum unfed = input.default_value ? Datum(*input.default_value) : Datum();
    data_[input.value] = fed != feed.end() ? fed->second : unfed;
  }
  Session session(program_, options);
  session.run(feed_taken_by(graph, feed),
              [&](const Node& node, std::span<Datum* const> outputs, auto /*time*/) {
                for (std::size_t i = 0; i < outputs.size(); ++i) {
                  data_[node.output(i)] = outputs[i]->owned();
                }
              });
  kernels_ = session.kernels();
}

void Trace::add_constants(const Graph& graph) {
  for (const Value* value : graph.constants()) data_[value] = *value->constant();
  for (const Node& node : graph.nodes()) {
    for (const Graph& body : node.bodies) add_constants(body);
  }
}

const Datum* Trace::find(const Value* value) const {
  const auto found = data_.find(flow_.source(value));
  return found != data_.end() ? &found->second : nullptr;
}

}  // namespace ingot

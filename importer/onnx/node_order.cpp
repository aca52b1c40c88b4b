#include "importer/onnx/node_order.h"

#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"

namespace ingot {
namespace {

using TensorNames = std::unordered_set<std::string_view>;

TensorNames outer_names(const onnx::GraphProto& graph);

TensorNames names_read(const onnx::NodeProto& node) {
  TensorNames names(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) names.merge(outer_names(attribute.g()));
  }
  return names;
}

TensorNames outer_names(const onnx::GraphProto& graph) {
  TensorNames names;
  for (const auto& node : graph.node()) names.merge(names_read(node));
  for (const auto& output : graph.output()) names.insert(output.name());
  for (const auto& input : graph.input()) names.erase(input.name());
  for (const auto& initializer : graph.initializer()) names.erase(initializer.name());
  for (const auto& sparse : graph.sparse_initializer()) names.erase(sparse.values().name());
  for (const auto& node : graph.node()) {
    for (const std::string& output : node.output()) names.erase(output);
  }
  return names;
}

}  // namespace

std::vector<int> execution_order(const NodeProtos& nodes) {
  std::unordered_map<std::string_view, int> producers;
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string& output : nodes[index].output()) {
      if (!output.empty()) producers.emplace(output, index);
    }
  }
  std::vector<std::vector<int>> readers(nodes.size());
  std::vector<int> awaited(nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string_view name : names_read(nodes[index])) {
      const auto producer = producers.find(name);
      if (producer == producers.end()) continue;
      readers[producer->second].push_back(index);
      ++awaited[index];
    }
    if (awaited[index] == 0) ready.push(index);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int reader : readers[order.back()]) {
      if (--awaited[reader] == 0) ready.push(reader);
    }
  }
  for (int index = 0; index < nodes.size(); ++index) {
    if (awaited[index] == 0) continue;
    const onnx::NodeProto& node = nodes[index];
    invalid("the graph has a cycle, on which node {} ({}) depends",
            quote(node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name()),
            printable(node.op_type()));
  }
  return order;
}

}  // namespace ingot

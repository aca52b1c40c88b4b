#include "importer/onnx/expansion.h"

#include "base/figures.h"
#include "importer/onnx/protos.h"

namespace ingot {
namespace {

constexpr std::size_t kMaxNodes = 1'000'000;

/// About what one ONNX file could hold if its functions were written out.
constexpr std::size_t kMaxExpandedBytes = 2'000'000'000;

void visit_nodes(const NodeProtos& nodes,
                 const std::function<void(const onnx::NodeProto&)>& visit) {
  for (const onnx::NodeProto& node : nodes) visit_nested(node, visit);
}

class NodeCounter {
 public:
  explicit NodeCounter(const ModelContext& model) : model_(model) {}

  std::size_t count(const NodeProtos& nodes, int depth) {
    require_supported_nesting(depth);
    std::size_t total = 0;
    visit_nodes(nodes, [&](const onnx::NodeProto& node) {
      total += 1 + count_callee(node, depth + 1);
      require_supported_node_count(total);
    });
    return total;
  }

 private:
  std::size_t count_callee(const onnx::NodeProto& node, int depth) {
    if (model_.functions.empty()) return 0;
    const auto callee =
        model_.functions.find(function_key(node.domain(), node.op_type(), node.overload()));
    const OperatorDefinition* definition = model_.options.registry->find(qualified_type(node));
    const bool is_replaced = definition != nullptr && definition->is_custom;
    if (callee == model_.functions.end() || is_replaced) return 0;
    // A function that calls itself counts as empty there, and the import then refuses it.
    const auto [entry, is_new] = counts_.try_emplace(callee->second, 0);
    if (is_new) entry->second = count(callee->second->node(), depth);
    return entry->second;
  }

  const ModelContext& model_;
  std::map<const onnx::FunctionProto*, std::size_t> counts_;
};

}  // namespace

void require_supported_nesting(int depth) {
  if (depth > kMaxNesting) {
    unsupported("functions and subgraphs nest more than {} deep", kMaxNesting);
  }
}

void require_supported_node_count(std::size_t nodes) {
  if (nodes > kMaxNodes) {
    unsupported("the model has more than {} nodes, with its functions expanded", kMaxNodes);
  }
}

void require_bounded_calls(const onnx::GraphProto& graph, const ModelContext& model) {
  NodeCounter(model).count(graph.node(), 0);
}

void count_expansion(const onnx::FunctionProto& function, const onnx::NodeProto& caller,
                     std::string_view caller_name, ModelContext& model) {
  std::map<std::string_view, std::size_t> bound_bytes;
  for (const auto* attributes : {&function.attribute_proto(), &caller.attribute()}) {
    for (const auto& attribute : *attributes) {
      bound_bytes[attribute.name()] = attribute.ByteSizeLong();
    }
  }
  model.bytes_expanded += function.ByteSizeLong();
  visit_nodes(function.node(), [&](const onnx::NodeProto& node) {
    // The caller's name goes in front of the node's and of each output's.
    model.bytes_expanded += caller_name.size() * (1 + node.output_size());
    for (const auto& attribute : node.attribute()) {
      if (attribute.ref_attr_name().empty()) continue;
      model.bytes_expanded += bound_bytes[attribute.ref_attr_name()];
    }
  });
  if (model.bytes_expanded > kMaxExpandedBytes) {
    unsupported("the model's functions expand to more than {}", bytes_text(kMaxExpandedBytes));
  }
}

}  // namespace ingot

#include "importer/onnx/functions.h"

#include <onnx/defs/schema.h>

#include "importer/onnx/node_order.h"
#include "importer/onnx/protos.h"

namespace ingot {
namespace {

using Bindings = std::map<std::string, const onnx::AttributeProto*>;

void bind_in(NodeProtos& nodes, const Bindings& bindings) {
  for (onnx::NodeProto& node : nodes) {
    google::protobuf::RepeatedPtrField<onnx::AttributeProto> bound;
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.ref_attr_name().empty()) {
        if (attribute.has_g()) bind_in(*attribute.mutable_g()->mutable_node(), bindings);
        bound.Add(std::move(attribute));
      } else if (const auto value = bindings.find(attribute.ref_attr_name());
                 value != bindings.end()) {
        *bound.Add() = *value->second;
        bound.rbegin()->set_name(attribute.name());
      }
    }
    node.mutable_attribute()->Swap(&bound);
  }
}

/// The newest of a body's versions that the opset allows, or else the oldest.
int choose_version(const std::vector<int>& versions, std::int64_t opset) {
  int chosen = versions.front();
  for (const int version : versions) {
    if (version <= opset) chosen = version;
  }
  return chosen;
}

}  // namespace

std::optional<onnx::FunctionProto> standard_function(const onnx::NodeProto& node,
                                                     const std::string& domain, std::int64_t opset,
                                                     const Values& inputs) {
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset), domain);
  if (schema == nullptr || !(schema->HasFunction() || schema->HasContextDependentFunction())) {
    return std::nullopt;
  }
  onnx::FunctionProto function;
  try {
    // The builders trust the node, so it is checked first.
    schema->Verify(node);
    if (schema->HasContextDependentFunction()) {
      std::vector<onnx::TypeProto> types;
      for (const Value* input : inputs) {
        types.push_back(input != nullptr ? write_type(input->type) : onnx::TypeProto());
      }
      const int version =
          choose_version(schema->context_dependent_function_opset_versions(), opset);
      if (!schema->BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(node, types),
                                                 function, version)) {
        unsupported("ONNX defines no body for it with these inputs and attributes");
      }
    } else {
      function = *schema->GetFunction(choose_version(schema->function_opset_versions(), opset));
    }
  } catch (const std::runtime_error& failure) {
    invalid("{}", printable(failure.what()));
  } catch (const std::logic_error& failure) {
    // Some builders paste a subgraph's names into text, and then cannot parse that.
    unsupported("ONNX cannot build its body: {}", printable(failure.what()));
  }
  for (const auto& [name, attribute] : schema->attributes()) {
    if (attribute.default_value.has_type())
      *function.add_attribute_proto() = attribute.default_value;
  }
  return function;
}

void bind_attributes(onnx::FunctionProto& function, const onnx::NodeProto& caller) {
  Bindings bindings;
  for (const auto& fallback : function.attribute_proto()) bindings[fallback.name()] = &fallback;
  for (const auto& attribute : caller.attribute()) bindings[attribute.name()] = &attribute;
  bind_in(*function.mutable_node(), bindings);
}

}  // namespace ingot

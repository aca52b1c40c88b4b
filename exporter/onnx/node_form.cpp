// ONNX's schemas say which operators, attributes and types an opset has.
#include "exporter/onnx/node_form.h"

#include <onnx/defs/schema.h>

#include "exporter/onnx/onnx_writer.h"
#include "ir/custom_operator.h"

namespace ingot {
namespace {

const onnx::OpSchema* schema_of(const std::string& type, std::int64_t opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(type, static_cast<int>(opset));
  return schema != nullptr && !schema->Deprecated() ? schema : nullptr;
}

/// In an operator's fields, an empty list stands for an absent attribute.
bool is_empty_list(const Attribute& value) {
  return value == Attribute(Extents()) || value == Attribute(std::vector<float>()) ||
         value == Attribute(std::vector<std::string>());
}

bool is_default(const onnx::OpSchema& schema, const std::string& name, const Attribute& value) {
  const auto declared = schema.attributes().find(name);
  if (declared == schema.attributes().end() || declared->second.required) return false;
  const onnx::AttributeProto& fallback = declared->second.default_value;
  return is_empty_list(value) || (fallback.has_i() && value == Attribute(fallback.i())) ||
         (fallback.has_f() && value == Attribute(fallback.f())) ||
         (fallback.has_s() && value == Attribute(fallback.s()));
}

void fit_attributes(const onnx::OpSchema& schema, NodeForm& form) {
  const onnx::OpSchema& newest = *schema_of(form.type, kNewestWrittenOpset);
  std::erase_if(form.attributes, [&](const auto& attribute) {
    const auto& [name, value] = attribute;
    // Some runtimes want an axis spelled out.
    if (schema.attributes().contains(name))
      return name != "axis" && is_default(schema, name, value);
    if (!is_default(newest, name, value)) unsupported("{} = {}", name, describe(value));
    return true;
  });
}

/// As in "seq(tensor(float))".
std::string schema_name(const Type& type) {
  std::string name = onnx::TensorProto::DataType_Name(static_cast<int>(type.element));
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  name = formatted("tensor({})", name);
  if (type.is_sequence) name = formatted("seq({})", name);
  return type.is_optional ? formatted("optional({})", name) : name;
}

void check_types(const std::vector<Value*>& values,
                 const std::vector<onnx::OpSchema::FormalParameter>& parameters) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == nullptr) continue;
    const onnx::OpSchema::FormalParameter& parameter =
        parameters[std::min(i, parameters.size() - 1)];
    const std::string type = schema_name(values[i]->type);
    if (std::ranges::none_of(parameter.GetTypes(), [&](auto* name) { return *name == type; })) {
      unsupported("{} as its {}", values[i]->type, quote(parameter.GetName()));
    }
  }
}

/// Raises Unsupported with what the opset lacks.
NodeForm standard_form(const Node& node, std::int64_t opset) {
  NodeForm form{"", std::string(node.op().name()), node.inputs(), node.op().attributes()};
  const onnx::OpSchema* schema = schema_of(form.type, opset);
  if (schema == nullptr) unsupported("this operator");
  form.least_outputs = schema->min_output();
  use_older_form(node, opset, form);
  fit_attributes(*schema, form);
  // An optional input may have to be listed, as a Loop's condition has.
  while (std::ssize(form.inputs) < schema->min_input() &&
         schema->inputs().at(form.inputs.size()).GetOption() == onnx::OpSchema::Optional) {
    form.inputs.push_back(nullptr);
  }
  if (std::ssize(form.inputs) < schema->min_input() ||
      std::ssize(form.inputs) > schema->max_input()) {
    unsupported("it with {}", counted(form.inputs.size(), "input"));
  }
  check_types(form.inputs, schema->inputs());
  check_types(node.outputs(), schema->outputs());
  return form;
}

std::string way_out(const Node& node, std::int64_t refusing_opset) {
  for (std::int64_t opset = refusing_opset + 1; opset <= kNewestWrittenOpset; ++opset) {
    try {
      standard_form(node, opset);
      return formatted("use --opset {}, or write an .ingot file", opset);
    } catch (const Error&) {
      continue;
    }
  }
  return "write an .ingot file";
}

NodeForm custom_form(const Node& node) {
  const std::string name(node.op().name());
  const std::size_t dot = name.rfind('.');
  return {dot == std::string::npos ? "" : name.substr(0, dot), name.substr(dot + 1), node.inputs(),
          node.op().attributes()};
}

}  // namespace

NodeForm node_form(const Node& node, std::int64_t opset) {
  if (is_custom(node.op())) return custom_form(node);
  try {
    return standard_form(node, opset);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    unsupported("{}: ONNX's opset {} cannot express {}; {}", node, opset, error.what(),
                way_out(node, opset));
  }
}

}  // namespace ingot

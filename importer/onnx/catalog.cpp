#include "importer/onnx/catalog.h"

#include <onnx/defs/schema.h>

#include "importer/onnx/translation.h"

namespace ingot {
namespace {

std::vector<std::string> names_of(const std::vector<onnx::OpSchema::FormalParameter>& parameters) {
  std::vector<std::string> names;
  for (const auto& parameter : parameters) {
    names.push_back(parameter.GetName());
    if (parameter.GetOption() == onnx::OpSchema::Optional) names.back() += "?";
    if (parameter.GetOption() == onnx::OpSchema::Variadic) names.back() += "...";
  }
  return names;
}

/// Fills in the opsets and the route of an operator of the default domain.
void trace_versions(CatalogEntry& entry, const Registry& registry) {
  for (int opset = 1; opset <= kNewestOpset; ++opset) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(entry.type, opset);
    const ImportRoute route = import_route(entry.type, opset, registry);
    if (schema == nullptr || route == ImportRoute::None) continue;
    if (entry.first_opset == 0) entry.first_opset = opset;
    entry.last_opset = opset;
    entry.route = route;
  }
}

}  // namespace

ImportRoute import_route(const std::string& type, std::int64_t opset, const Registry& registry) {
  const OperatorDefinition* definition = registry.find(type);
  if (definition != nullptr && !definition->signature.has(Trait::Internal)) {
    return ImportRoute::Registered;
  }
  if (find_translation(type, opset) != nullptr) return ImportRoute::Translated;
  const std::size_t dot = type.rfind('.');
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(type.substr(dot + 1), static_cast<int>(opset),
                                     dot == std::string::npos ? "" : type.substr(0, dot));
  return schema != nullptr && (schema->HasFunction() || schema->HasContextDependentFunction())
             ? ImportRoute::Expanded
             : ImportRoute::None;
}

bool takes_one_value(const std::string& type, std::int64_t opset, const std::string& attribute) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(type, static_cast<int>(opset));
  if (schema == nullptr || !schema->attributes().contains(attribute)) return false;
  using Proto = onnx::AttributeProto;
  const Proto::AttributeType kind = schema->attributes().at(attribute).type;
  return kind == Proto::STRING || kind == Proto::INT || kind == Proto::FLOAT;
}

std::vector<CatalogEntry> operator_catalog(const Registry& registry) {
  std::map<std::string, CatalogEntry> entries;
  for (const Translation& translation : all_translations()) {
    const std::string type(translation.type);
    entries[type] = {type, ImportRoute::Translated};
  }
  for (const auto& [type, definition] : registry.definitions()) {
    if (!definition.signature.has(Trait::Internal)) entries[type] = {type, ImportRoute::Registered};
  }
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
    const std::string type = (schema.domain().empty() ? "" : schema.domain() + ".") + schema.Name();
    CatalogEntry& entry = entries[type];
    entry.type = type;
    entry.inputs = names_of(schema.inputs());
    entry.outputs = names_of(schema.outputs());
    if (schema.domain().empty()) {
      trace_versions(entry, registry);
    } else {
      entry.route = import_route(type, schema.since_version(), registry);
    }
  }
  std::vector<CatalogEntry> catalog;
  for (auto& [type, entry] : entries) catalog.push_back(std::move(entry));
  return catalog;
}

}  // namespace ingot

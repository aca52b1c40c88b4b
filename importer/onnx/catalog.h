// Every operator that ONNX defines or the importer knows, and how the importer takes it.
#pragma once

#include "ir/registry.h"

namespace ingot {

enum class ImportRoute {
  None,
  Registered,  ///< It is one of the registry's operators, perhaps after a translation.
  Translated,  ///< A translation makes other operators of it.
  Expanded,    ///< It is replaced with ONNX's function body.
};

/// `type` has "domain." in front outside the default domain, and `opset` is that domain's.
ImportRoute import_route(const std::string& type, std::int64_t opset, const Registry& registry);

/// Whether ONNX defines the attribute of this operator as one string or number, and not a list.
bool takes_one_value(const std::string& type, std::int64_t opset, const std::string& attribute);

struct CatalogEntry {
  std::string type;
  /// At its newest version.
  ImportRoute route = ImportRoute::None;
  /// The first and last opsets that have a route. 0 outside the default domain.
  std::int64_t first_opset = 0;
  std::int64_t last_opset = 0;
  /// ONNX's names, with "?" after an optional one and "..." after a variadic one.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// Sorted by type. Leaves out Ingot's own nodes.
std::vector<CatalogEntry> operator_catalog(const Registry& registry);

}  // namespace ingot

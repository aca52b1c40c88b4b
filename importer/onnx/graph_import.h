// Imports the nodes of a graph, subgraph or function body. Private to importer/onnx/.
#pragma once

#include <unordered_set>

#include "importer/onnx/importer.h"
#include "importer/onnx/node_order.h"
#include "importer/onnx/scope.h"

namespace ingot {

/// Each level of functions and subgraphs takes stack space.
inline constexpr int kMaxNesting = 100;

/// Opset versions by domain. The default domain is "".
using Opsets = std::map<std::string, std::int64_t>;

/// What is the same for every node of a model.
struct ModelContext {
  const ImportOptions& options;
  std::filesystem::path folder;
  /// The model's own functions, by `function_key`.
  std::map<std::string, const onnx::FunctionProto*> functions;
  std::unordered_set<std::string> tensor_names;
  std::unordered_set<std::string> notes_given;
  std::size_t nodes_imported = 0;
  std::size_t bytes_expanded = 0;

  /// Says each thing once.
  void note(const std::string& message);

  /// The name, with a number added if another tensor of the model has it already.
  std::string unique_tensor_name(const std::string& name);
};

/// Where a list of nodes stands.
struct Site {
  ModelContext& model;
  Opsets opsets;
  /// The calling node, inside a function body.
  std::string caller;
  /// Nodes in the body of one of ONNX's operators all go by their caller's name.
  bool in_standard_function = false;
  int depth = 0;
  /// The model's functions that are being expanded around these nodes.
  std::vector<const onnx::FunctionProto*> open_functions;
};

/// The node's operator, with "domain." in front outside the default domain.
std::string qualified_type(const onnx::NodeProto& proto);

/// The name by which the user knows the node.
std::string origin_of(const onnx::NodeProto& proto, const Site& site);

/// The version of the node's domain.
std::int64_t opset_of(const onnx::NodeProto& proto, const Site& site);

std::string function_key(const std::string& domain, const std::string& name,
                         const std::string& overload);

/// Adds to `opsets`, and raises Unsupported for a default opset that is too new.
void read_opsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports,
                 Opsets& opsets);

/// The dense and sparse initializers, in the file's order.
std::vector<std::pair<std::string, Tensor>> take_initializers(onnx::GraphProto& proto,
                                                              const ModelContext& model);

void import_nodes(NodeProtos& nodes, Scope& scope, const Site& site);

/// Adds the graph's outputs, once its nodes are imported.
void import_outputs(const onnx::GraphProto& proto, Scope& scope);

}  // namespace ingot

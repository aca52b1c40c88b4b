#include "importer/onnx/importer.h"

#include <climits>

#include "base/file_kind.h"
#include "importer/onnx/expansion.h"
#include "importer/onnx/model_import.h"
#include "importer/onnx/protos.h"
#include "ir/source_facts.h"

namespace ingot {
namespace {

constexpr std::string_view kTooLarge = ": one above 2 GiB needs external data";

void import_input(const onnx::ValueInfoProto& proto, std::optional<Tensor> default_value,
                  Scope& scope, ModelContext& context) {
  std::vector<std::string> labels;
  Type type = default_value && !proto.has_type() ? Type::of(*default_value)
                                                 : read_type(proto.type(), &labels);
  if (default_value && !type.admits(*default_value)) {
    context.note(formatted("the input {} is declared as {}, but its initializer is {}",
                           quote(proto.name()), type, *default_value));
    type = Type::of(*default_value);
    labels.clear();
  }
  // The items of a sequence need not agree in their dynamic sizes.
  if (type.shape && !type.is_sequence) {
    for (std::size_t axis = 0; axis < type.shape->size(); ++axis) {
      Dim& dim = (*type.shape)[axis];
      if (dim.is_unknown()) dim = input_symbol(proto.name(), axis);
    }
  }
  context.tensor_names.insert(proto.name());
  scope.define(proto.name(), scope.graph().add_input(proto.name(), std::move(type),
                                                     std::move(default_value), std::move(labels)));
}

void import_descriptions(const onnx::ModelProto& proto, Model& model) {
  for (const auto& entry : proto.metadata_props()) {
    if (!entry.key().starts_with(kOwnKeyPrefix)) model.metadata[entry.key()] = entry.value();
  }
  const auto keep = [&](std::string_view field, const std::string& text) {
    if (!text.empty()) model.metadata[formatted("{}{}", kSourceFieldKey, field)] = text;
  };
  keep("producer_name", proto.producer_name());
  keep("producer_version", proto.producer_version());
  keep("domain", proto.domain());
  keep("model_version", proto.has_model_version() ? std::to_string(proto.model_version()) : "");
  keep("doc_string", proto.doc_string());
  keep("graph.name", proto.graph().name());
  keep("graph.doc_string", proto.graph().doc_string());
}

void import_declared_shape(const onnx::ValueInfoProto& output, Model& model) {
  if (!output.type().tensor_type().has_shape()) return;
  DeclaredShape shape;
  shape.dims = read_shape(output.type().tensor_type().shape(), &shape.labels);
  record_declared_shape(model, output.name(), shape);
}

void add_external_files(const onnx::GraphProto& graph, std::set<std::string>& locations) {
  const auto add = [&](const onnx::TensorProto& tensor) {
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") locations.insert(entry.value());
    }
  };
  std::ranges::for_each(graph.initializer(), add);
  for (const onnx::NodeProto& node : graph.node()) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      add(attribute.t());
      if (attribute.has_g()) add_external_files(attribute.g(), locations);
    }
  }
}

Model import_model(onnx::ModelProto proto, ModelContext& context) {
  Site site = read_declarations(proto, context);
  Model model;
  Scope scope(model.graph);
  import_sources(*proto.mutable_graph(), scope, context);
  import_nodes(*proto.mutable_graph()->mutable_node(), scope, site);
  require(proto.graph().output_size() > 0, "the model has no outputs");
  import_outputs(proto.graph(), scope);
  import_descriptions(proto, model);
  for (const auto& [domain, opset] : site.opsets) record_source_opset(model, domain, opset);
  for (const onnx::ValueInfoProto& output : proto.graph().output()) {
    import_declared_shape(output, model);
  }
  return model;
}

}  // namespace

SharedBytes read_onnx_file(const std::filesystem::path& path) {
  if (size_of_file(path) > INT_MAX) {
    with_context(
        [&] { return printable(path.string()); },
        [&] { refuse_file(read_file(path, 0, kTellsTheKind), "an ONNX model", kTooLarge); });
  }
  return read_file(path);
}

onnx::ModelProto parse_model(const SharedBytes& file) {
  onnx::ModelProto proto;
  if (!parse(file, proto) || !proto.has_graph()) {
    refuse_file(file, "an ONNX model",
                file.bytes.size() > INT_MAX ? kTooLarge : ", or it is truncated or damaged");
  }
  return proto;
}

Site read_declarations(const onnx::ModelProto& proto, ModelContext& context) {
  for (const onnx::FunctionProto& function : proto.functions()) {
    const auto [known, is_new] = context.functions.emplace(
        function_key(function.domain(), function.name(), function.overload()), &function);
    require(is_new || known->second->SerializeAsString() == function.SerializeAsString(),
            "the function {} is defined twice", quote(function.name()));
  }
  require_bounded_calls(proto.graph(), context);
  Site site{context};
  read_opsets(proto.opset_import(), site.opsets);
  if (proto.opset_import().empty()) {
    // The list follows the graph in the file, so a truncated file can lack just this.
    constexpr std::int64_t kFirstVersionWithOpsets = 3;
    require(proto.ir_version() < kFirstVersionWithOpsets,
            "it names no opset, so it is truncated or damaged");
    context.note("the model names no opset; opset 1 is assumed");
  }
  return site;
}

void import_sources(onnx::GraphProto& proto, Scope& scope, ModelContext& context) {
  const auto initializers = take_initializers(proto, context);
  const std::map<std::string, Tensor> by_name(initializers.begin(), initializers.end());
  require(by_name.size() == initializers.size(), "two initializers have the same name");
  for (const onnx::ValueInfoProto& input : proto.input()) {
    const auto initializer = by_name.find(input.name());
    std::optional<Tensor> default_value;
    if (initializer != by_name.end()) default_value = initializer->second;
    with_context([&] { return "input " + quote(input.name()); },
                 [&] { import_input(input, default_value, scope, context); });
  }
  for (const auto& [name, tensor] : initializers) {
    if (!scope.defines(name)) scope.define(name, scope.graph().add_constant(tensor, name));
  }
}

std::vector<std::filesystem::path> external_data_files(const std::filesystem::path& path) {
  const SharedBytes file = read_onnx_file(path);
  // Looking for the key that names such a file is much faster than parsing the model.
  if (file.text().find("location") == std::string_view::npos) return {};
  std::set<std::string> locations;
  with_context([&] { return printable(path.string()); },
               [&] { add_external_files(parse_model(file).graph(), locations); });
  std::vector<std::filesystem::path> files;
  for (const std::string& location : locations) files.push_back(path.parent_path() / location);
  return files;
}

Model import_onnx(const std::filesystem::path& path, const ImportOptions& options) {
  SharedBytes file = read_onnx_file(path);
  ModelContext context{options, path.parent_path()};
  return with_context([&] { return printable(path.string()); },
                      [&] {
                        onnx::ModelProto proto = parse_model(std::exchange(file, {}));
                        return import_model(std::move(proto), context);
                      });
}

Model import_onnx(const SharedBytes& file, const ImportOptions& options) {
  ModelContext context{options};
  return import_model(parse_model(file), context);
}

}  // namespace ingot

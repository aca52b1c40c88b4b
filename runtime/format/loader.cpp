#include "runtime/format/loader.h"

#include "base/file_kind.h"
#include "runtime/format/decode.h"
#include "runtime/format/layout.h"

namespace ingot {
namespace {

using flatbuffers::GetString;
using format::tables_of;

/// The operator that the file was made with, whatever else the registry has under its name.
Operator make_operator(const format::Node& stored, Attributes attributes,
                       const Registry& registry) {
  const std::string name = GetString(stored.op());
  const OperatorDefinition* definition = registry.find(name);
  const bool is_custom = definition != nullptr && definition->is_custom;
  if (stored.is_custom() && !is_custom) {
    unsupported("the custom operator {} is not registered; load its plugin with --plugin",
                quote(name));
  }
  if (definition == nullptr) {
    unsupported("the operator {} is not known; a newer release of Ingot may have it", quote(name));
  }
  const bool is_shadowed =
      is_custom && !stored.is_custom() && Registry::builtin().find(name) != nullptr;
  return (is_shadowed ? Registry::builtin() : registry).make(name, std::move(attributes));
}

class GraphLoader {
 public:
  GraphLoader(Graph::Role role, const SharedBytes& weights, const Registry& registry)
      : graph_(role), weights_(weights), registry_(registry) {}

  Graph load(const format::Graph& stored) && {
    for (const format::Input* input : tables_of(stored.inputs())) load_input(*input);
    for (const format::Constant* constant : tables_of(stored.constants())) {
      define(graph_.add_constant(format::decode_tensor(*constant->tensor(), weights_)),
             *constant->origin());
    }
    for (const format::Node* node : tables_of(stored.nodes())) load_node(*node);
    for (const format::Output* output : tables_of(stored.outputs())) {
      graph_.add_output(GetString(output->name()), value(output->value()));
    }
    return std::move(graph_);
  }

 private:
  void define(Value* value, const format::Origin& origin) {
    value->origin = format::decode_origin(origin);
    values_.push_back(value);
  }

  Value* value(std::int32_t number) const {
    require(number >= 0 && number < std::ssize(values_), "value {} is read before it is defined",
            number);
    return values_[number];
  }

  void load_input(const format::Input& stored) {
    const std::string name = GetString(stored.name());
    // A body's inputs are found by position.
    require(graph_.role() == Graph::Role::Body || input_names_.insert(name).second,
            "two inputs are named {}", quote(name));
    Type type = format::decode_type(*stored.type());
    std::optional<Tensor> default_value;
    if (stored.default_value() != nullptr) {
      default_value = format::decode_tensor(*stored.default_value(), weights_);
      require(type.admits(*default_value), "the input {} is {}, but its default is {}", quote(name),
              type, *default_value);
    }
    define(graph_.add_input(name, std::move(type), std::move(default_value),
                            format::decode_strings(stored.dim_labels())),
           *stored.origin());
  }

  NodeSpec read_spec(const format::Node& stored, const std::vector<std::string>& origins) const {
    NodeSpec spec{make_operator(stored, format::decode_attributes(stored, weights_), registry_),
                  {},
                  flatbuffers::VectorLength(stored.outputs()),
                  origins};
    for (const std::int32_t number : format::decode_numbers(stored.inputs())) {
      spec.inputs.push_back(number == format::kOmittedInput ? nullptr : value(number));
    }
    for (const format::Graph* body : tables_of(stored.bodies())) {
      spec.bodies.push_back(GraphLoader(Graph::Role::Body, weights_, registry_).load(*body));
    }
    return spec;
  }

  void load_node(const format::Node& stored) {
    const std::vector<std::string> origins = format::decode_strings(stored.origins());
    const auto context = [&] {
      return formatted("node {} ({})", quote(origins.empty() ? "" : origins.front()),
                       printable(GetString(stored.op())));
    };
    const Node& node =
        graph_.add_node(with_context(context, [&] { return read_spec(stored, origins); }));
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      define(node.output(i), *stored.outputs()->Get(i));
    }
  }

  Graph graph_;
  const SharedBytes& weights_;
  const Registry& registry_;
  std::vector<Value*> values_;
  std::set<std::string> input_names_;
};

const format::Model& verified_root(format::Bytes graph) {
  // A level of nesting is a Graph and a Node. Model, Attribute and Tensor come on top.
  constexpr flatbuffers::uoffset_t kMaxDepth = (2 * (format::kMaxNesting + 1)) + 3;
  // A table and the offset to it take 8 bytes, unless offsets share tables to multiply the work.
  const auto max_tables = static_cast<flatbuffers::uoffset_t>(graph.size() / 8);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(graph.data());
  flatbuffers::Verifier verifier(bytes, graph.size(), kMaxDepth, max_tables);
  require(format::VerifyModelBuffer(verifier), "the file is damaged: its graph is malformed");
  return *format::GetModel(bytes);
}

SharedBytes aligned_and_owned(const SharedBytes& file) {
  const auto address = reinterpret_cast<std::uintptr_t>(file.bytes.data());
  if (file.owner && address % kTensorAlignment == 0) return file;
  const std::shared_ptr<std::byte> copy = allocate_aligned(file.bytes.size());
  std::ranges::copy(file.bytes, copy.get());
  return {{copy.get(), file.bytes.size()}, copy};
}

/// A session gives the same feed to either graph.
void require_same_ports(const Graph& graph, const Graph& fallback) {
  const auto are_alike = [](const GraphInput& a, const GraphInput& b) {
    return a.name == b.name && to_string(a.value->type) == to_string(b.value->type) &&
           a.default_value == b.default_value;
  };
  const auto port_of = [](const GraphOutput& output) {
    return std::tuple(output.name, output.value->type.element, output.value->type.is_sequence);
  };
  require(std::ranges::equal(graph.inputs(), fallback.inputs(), are_alike) &&
              std::ranges::equal(graph.outputs(), fallback.outputs(), {}, port_of, port_of),
          "the file is damaged: its fallback has other inputs or outputs than its graph");
}

}  // namespace

IngotFile load_whole_ingot(const SharedBytes& file, const Registry& registry) {
  const format::Parts parts = format::split_checked(aligned_and_owned(file));
  const format::Model& stored = verified_root(parts.graph);
  const auto load = [&](const format::Graph& graph) {
    return GraphLoader(Graph::Role::Main, parts.weights, registry).load(graph);
  };
  IngotFile whole{{load(*stored.graph())}};
  if (Graph& graph = whole.model.graph; stored.fallback() != nullptr) {
    graph.fallback = std::make_unique<Graph>(load(*stored.fallback()));
    require_same_ports(graph, *graph.fallback);
  }
  for (const format::Entry* entry : tables_of(stored.metadata())) {
    whole.model.metadata[GetString(entry->key())] = GetString(entry->value());
  }
  if (const format::SelfTest* test = stored.self_test()) {
    whole.self_test = with_context([] { return std::string("the self-test"); },
                                   [&] { return format::decode_self_test(*test, parts.weights); });
  }
  return whole;
}

IngotFile load_whole_ingot(const std::filesystem::path& path, const Registry& registry,
                           Storage storage) {
  const auto name = [&] { return printable(path.string()); };
  // A large file of another kind is refused before it is read.
  if (const SharedBytes start = read_file(path, 0, kTellsTheKind); !has_ingot_mark(start)) {
    with_context(name, [&] { format::split_checked(start); });
  }
  const SharedBytes file = storage == Storage::Copy ? read_file(path) : map_file(path);
  return with_context(name, [&] { return load_whole_ingot(file, registry); });
}

Model load_ingot(const SharedBytes& file, const Registry& registry) {
  return load_whole_ingot(file, registry).model;
}

Model load_ingot(const std::filesystem::path& path, const Registry& registry, Storage storage) {
  return load_whole_ingot(path, registry, storage).model;
}

}  // namespace ingot

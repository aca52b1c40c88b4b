#include "importer/onnx/graph_import.h"

#include "importer/onnx/catalog.h"
#include "importer/onnx/expansion.h"
#include "importer/onnx/functions.h"
#include "importer/onnx/protos.h"

namespace ingot {
namespace {

std::string canonical_domain(const std::string& domain) {
  return domain == "ai.onnx" ? "" : domain;
}

bool is_empty_list(const Attribute& attribute) {
  return attribute == Attribute(std::vector<float>()) ||
         attribute == Attribute(std::vector<std::int64_t>());
}

class ProtoNodeImport final : public NodeImport {
 public:
  ProtoNodeImport(onnx::NodeProto& proto, Scope& scope, const Site& site)
      : NodeImport(qualified_type(proto), opset_of(proto, site), AttributeReader({})),
        proto_(proto),
        scope_(scope),
        site_(site),
        origin_(origin_of(proto, site)),
        first_new_value_(scope.graph().value_id_limit()) {}

  /// Errors that `add_node` raises already name the node.
  void run() {
    try {
      read_operands();
      const Values results = translate();
      attributes.require_all_read();
      if (!unread_.empty()) {
        unsupported("the attribute {} is not known for this operator",
                    quote(unread_.begin()->first));
      }
      define_outputs(results);
    } catch (Error& error) {
      if (!std::string_view(error.what()).starts_with("node " + quote(origin_))) {
        error.add_context(formatted("node {} ({})", quote(origin_), printable(type)));
      }
      throw;
    }
  }

  Values add_as_is() override {
    const OperatorDefinition* definition = site_.model.options.registry->find(type);
    if (definition == nullptr || definition->signature.has(Trait::Internal)) {
      return expand_function_body();
    }
    return add_node(definition->make(attributes), inputs, output_count, {});
  }

  Values expand_function_body() override {
    std::optional<onnx::FunctionProto> function =
        standard_function(proto_, canonical_domain(proto_.domain()), opset, inputs);
    if (!function) unsupported("the operator {} is not supported", quote(type));
    return expand(std::move(*function), /*local=*/nullptr);
  }

  Value* constant(const Tensor& tensor) override { return scope_.graph().add_constant(tensor); }

  Values add_node(Operator op, Values node_inputs, std::size_t count,
                  std::vector<Graph> bodies) override {
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      add_capture_inputs(bodies[i], body_input_counts_.at(i), captures_);
    }
    if (!bodies.empty()) node_inputs.insert(node_inputs.end(), captures_.begin(), captures_.end());
    const Values outputs =
        scope_.graph()
            .add_node({std::move(op), std::move(node_inputs), count, {origin_}, std::move(bodies)})
            .outputs();
    added_.insert(added_.end(), outputs.begin(), outputs.end());
    return outputs;
  }

  Graph import_body(std::string_view attribute, const Types& input_types) override {
    onnx::AttributeProto* holder = take_unread(attribute);
    require(holder != nullptr && holder->has_g(), "the subgraph {} is missing", quote(attribute));
    onnx::GraphProto& proto = *holder->mutable_g();
    const auto initializers = take_initializers(proto, site_.model);
    // Old files list a subgraph's initializers as further inputs.
    require(proto.input_size() >= std::ssize(input_types) &&
                proto.input_size() <= std::ssize(input_types) + std::ssize(initializers),
            "the subgraph {} has {} inputs, but is given {}", quote(attribute), proto.input_size(),
            input_types.size());
    Graph body(Graph::Role::Body);
    for (int i = 0; i < std::ssize(input_types); ++i) {
      body.add_input(site_.model.unique_tensor_name(proto.input(i).name()), input_types[i]);
    }
    body_input_counts_.push_back(input_types.size());
    Scope scope(body, scope_, captures_);
    for (int i = 0; i < std::ssize(input_types); ++i) {
      scope.define(proto.input(i).name(), body.inputs()[i].value);
    }
    for (const auto& [name, tensor] : initializers) {
      if (!scope.defines(name)) scope.define(name, body.add_constant(tensor, name));
    }
    Site inner = site_;
    ++inner.depth;
    import_nodes(*proto.mutable_node(), scope, inner);
    import_outputs(proto, scope);
    return body;
  }

  std::optional<Type> take_type(std::string_view attribute) override {
    const onnx::AttributeProto* holder = take_unread(attribute);
    return holder != nullptr ? std::optional(read_type(holder->tp())) : std::nullopt;
  }

  void note(const std::string& message) override {
    site_.model.note(formatted("{}: {}", printable(type), message));
  }

 private:
  void read_operands() {
    for (const std::string& name : proto_.input()) {
      inputs.push_back(name.empty() ? nullptr : scope_.find(name));
    }
    output_count = proto_.output_size();
    for (int i = 0; i < proto_.output_size(); ++i) {
      if (!proto_.output(i).empty()) named_output_count = i + 1;
    }
    Attributes plain;
    for (onnx::AttributeProto& attribute : *proto_.mutable_attribute()) {
      // A hint for in-place execution, up to opset 5.
      if (attribute.name() == "consumed_inputs") continue;
      std::optional<Attribute> value = read_attribute(attribute, site_.model.folder);
      if (value && is_empty_list(*value) && takes_one_value(type, opset, attribute.name())) {
        note(formatted("the attribute {} is an empty list; its default is used",
                       quote(attribute.name())));
      } else if (value) {
        plain.insert_or_assign(attribute.name(), std::move(*value));
      } else {
        unread_[attribute.name()] = &attribute;
      }
    }
    attributes = AttributeReader(std::move(plain), [this](const std::string& text) { note(text); });
  }

  onnx::AttributeProto* take_unread(std::string_view name) {
    const auto entry = unread_.extract(std::string(name));
    return entry ? entry.mapped() : nullptr;
  }

  /// The user's operator comes first, then the model's function, then Ingot's own.
  Values translate() {
    const OperatorDefinition* definition = site_.model.options.registry->find(type);
    if (definition != nullptr && definition->is_custom) return add_as_is();
    const auto local = site_.model.functions.find(
        function_key(proto_.domain(), proto_.op_type(), proto_.overload()));
    if (local != site_.model.functions.end()) return expand(*local->second, local->second);
    const Translation* translation = find_translation(type, opset);
    return translation != nullptr ? translation->translate(*this) : add_as_is();
  }

  /// `local` is the model's function of which `function` is a copy, and null for one of ONNX's.
  Values expand(onnx::FunctionProto function, const onnx::FunctionProto* local) {
    require(std::ranges::count(site_.open_functions, local) == 0,
            "the function calls itself, which ONNX forbids");
    require(std::ssize(inputs) <= function.input_size() &&
                proto_.output_size() <= function.output_size(),
            "the function takes {} inputs and has {} outputs, but the node has {} and {}",
            function.input_size(), function.output_size(), inputs.size(), proto_.output_size());
    count_expansion(function, proto_, origin_, site_.model);
    bind_attributes(function, proto_);
    attributes.remaining().clear();
    unread_.clear();

    Scope scope(scope_.graph());
    for (int i = 0; i < function.input_size(); ++i)
      scope.define(function.input(i), optional_input(i));
    Site inner{site_.model,     site_.opsets,
               origin_,         local == nullptr || site_.in_standard_function,
               site_.depth + 1, site_.open_functions};
    if (local != nullptr) inner.open_functions.push_back(local);
    read_opsets(function.opset_import(), inner.opsets);
    import_nodes(*function.mutable_node(), scope, inner);
    Values results;
    for (int i = 0; i < proto_.output_size(); ++i) {
      results.push_back(proto_.output(i).empty() ? nullptr : scope.find(function.output(i)));
    }
    return results;
  }

  /// Every value gets an original tensor's name: the declared one, or one made from the node's.
  void define_outputs(const Values& results) {
    std::unordered_set<const Value*> named;
    for (int i = 0; i < proto_.output_size(); ++i) {
      const std::string& name = proto_.output(i);
      if (name.empty()) continue;
      require(i < std::ssize(results) && results[i] != nullptr, "it has no output {}", i);
      Value* value = results[i];
      scope_.define(name, value);
      const bool is_new = value->id() >= first_new_value_ &&
                          (value->producer() != nullptr || value->origin.tensor.empty());
      if (is_new && named.insert(value).second) {
        value->origin.tensor =
            site_.model.unique_tensor_name(site_.caller.empty() ? name : site_.caller + "/" + name);
      }
    }
    for (Value* value : added_) {
      if (!named.contains(value))
        value->origin.tensor = site_.model.unique_tensor_name(origin_ + "/step");
    }
  }

  onnx::NodeProto& proto_;
  Scope& scope_;
  const Site& site_;
  std::string origin_;
  std::size_t first_new_value_;
  std::map<std::string, onnx::AttributeProto*> unread_;  ///< Subgraphs and types.
  Values added_;
  Values captures_;
  std::vector<std::size_t> body_input_counts_;
};

}  // namespace

std::string qualified_type(const onnx::NodeProto& proto) {
  const std::string domain = canonical_domain(proto.domain());
  return domain.empty() ? proto.op_type() : domain + "." + proto.op_type();
}

std::string origin_of(const onnx::NodeProto& proto, const Site& site) {
  if (site.in_standard_function) return site.caller;
  const auto named = std::ranges::find_if_not(proto.output(), &std::string::empty);
  const std::string& name =
      !proto.name().empty() || named == proto.output().end() ? proto.name() : *named;
  return site.caller.empty() ? name : site.caller + "/" + name;
}

std::int64_t opset_of(const onnx::NodeProto& proto, const Site& site) {
  const auto found = site.opsets.find(canonical_domain(proto.domain()));
  return found == site.opsets.end() ? 1 : found->second;
}

void ModelContext::note(const std::string& message) {
  if (options.notes && notes_given.insert(message).second) options.notes(message);
}

std::string ModelContext::unique_tensor_name(const std::string& name) {
  std::string unique = name;
  while (!tensor_names.insert(unique).second)
    unique = formatted("{}#{}", unique, tensor_names.size());
  return unique;
}

std::string function_key(const std::string& domain, const std::string& name,
                         const std::string& overload) {
  return join({quote(canonical_domain(domain)), quote(name), quote(overload)});
}

void read_opsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports,
                 Opsets& opsets) {
  for (const onnx::OperatorSetIdProto& import : imports) {
    const std::string domain = canonical_domain(import.domain());
    if (domain.empty() && (import.version() < 1 || import.version() > kNewestOpset)) {
      unsupported("it uses opset {}, but Ingot knows opsets 1 to {}; export it with one of these",
                  import.version(), kNewestOpset);
    }
    opsets[domain] = import.version();
  }
}

std::vector<std::pair<std::string, Tensor>> take_initializers(onnx::GraphProto& proto,
                                                              const ModelContext& model) {
  std::vector<std::pair<std::string, Tensor>> initializers;
  for (onnx::TensorProto& dense : *proto.mutable_initializer()) {
    initializers.emplace_back(dense.name(), take_tensor(dense, model.folder));
  }
  for (onnx::SparseTensorProto& sparse : *proto.mutable_sparse_initializer()) {
    initializers.emplace_back(sparse.values().name(), take_sparse_tensor(sparse, model.folder));
  }
  return initializers;
}

void import_nodes(NodeProtos& nodes, Scope& scope, const Site& site) {
  require_supported_nesting(site.depth);
  site.model.nodes_imported += nodes.size();
  require_supported_node_count(site.model.nodes_imported);
  const std::vector<int> order = execution_order(nodes);
  if (!std::ranges::is_sorted(order))
    site.model.note("the nodes are out of order; they were sorted");
  for (const int index : order) ProtoNodeImport(nodes[index], scope, site).run();
}

void import_outputs(const onnx::GraphProto& proto, Scope& scope) {
  for (const onnx::ValueInfoProto& output : proto.output()) {
    Value* value = scope.find(output.name());
    require(value != nullptr, "the output {} is an omitted value", quote(output.name()));
    scope.graph().add_output(output.name(), value);
  }
}

}  // namespace ingot

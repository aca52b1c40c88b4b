#include "importer/onnx/coverage.h"

#include "importer/onnx/catalog.h"
#include "importer/onnx/model_import.h"
#include "importer/onnx/protos.h"

namespace ingot {
namespace {

class Survey {
 public:
  explicit Survey(Coverage& coverage) : coverage_(coverage) {}

  void run(onnx::ModelProto& proto, ModelContext& context) {
    std::optional<Site> site;
    try {
      site.emplace(read_declarations(proto, context));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Unsupported) throw;
      coverage_.obstacles.push_back({.reason = error.what()});
      return;
    }
    const bool has_sources =
        succeeds({}, [&] { import_sources(*proto.mutable_graph(), scope_, context); });
    NodeProtos& nodes = *proto.mutable_graph()->mutable_node();
    std::vector<int> order;
    succeeds({}, [&] { order = execution_order(nodes); });
    for (const int index : order) check_node(nodes[index], *site, has_sources);
    if (coverage_.obstacles.empty()) succeeds({}, [&] { import_outputs(proto.graph(), scope_); });
  }

 private:
  /// Records an Error that leaves `work` as this obstacle.
  bool succeeds(Obstacle obstacle, const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Internal) throw;
      obstacle.reason = error.what();
      const std::string own_name =
          formatted("node {} ({}): ", quote(obstacle.node), printable(obstacle.op));
      if (obstacle.reason.starts_with(own_name)) obstacle.reason.erase(0, own_name.size());
      coverage_.obstacles.push_back(std::move(obstacle));
      return false;
    }
  }

  /// Imports the node, if all of its operators and the types of all of its inputs are known.
  void check_node(onnx::NodeProto& node, const Site& site, bool has_sources) {
    bool has_types = has_sources;
    bool is_known = true;
    visit_nested(node, [&](const onnx::NodeProto& part) {
      is_known = check_operator(part, site) && is_known;
      for (const std::string& input : part.input()) has_types &= !untyped_.contains(input);
      for (const auto& attribute : part.attribute()) {
        for (const auto& output : attribute.g().output()) {
          has_types &= !untyped_.contains(output.name());
        }
      }
    });
    coverage_.partly_checked += is_known && !has_types;
    NodeProtos alone;
    *alone.Add() = std::move(node);
    const Obstacle obstacle{origin_of(alone[0], site), qualified_type(alone[0])};
    if (is_known && has_types && succeeds(obstacle, [&] { import_nodes(alone, scope_, site); })) {
      return;
    }
    untyped_.insert(alone[0].output().begin(), alone[0].output().end());
    untyped_.erase("");
  }

  bool check_operator(const onnx::NodeProto& node, const Site& site) {
    const std::string type = qualified_type(node);
    ++coverage_.operators[type];
    const Registry& registry = *site.model.options.registry;
    const OperatorDefinition* definition = registry.find(type);
    if (definition != nullptr && definition->is_custom) return true;
    const auto local =
        site.model.functions.find(function_key(node.domain(), node.op_type(), node.overload()));
    if (local != site.model.functions.end()) return check_function(*local->second, site);
    if (import_route(type, opset_of(node, site), registry) != ImportRoute::None) return true;
    coverage_.obstacles.push_back(
        {origin_of(node, site), type,
         formatted("the operator is not supported in opset {}", opset_of(node, site))});
    return false;
  }

  bool check_function(const onnx::FunctionProto& function, const Site& caller) {
    // A function that calls itself counts as known here, and the import then refuses it.
    const auto [entry, is_new] = known_functions_.try_emplace(&function, true);
    if (!is_new || caller.depth > kMaxNesting) return entry->second;
    Site site{caller.model, caller.opsets, function.name(), false, caller.depth + 1};
    bool is_known = succeeds({}, [&] { read_opsets(function.opset_import(), site.opsets); });
    for (const onnx::NodeProto& node : function.node()) {
      visit_nested(node,
                   [&](const auto& part) { is_known = check_operator(part, site) && is_known; });
    }
    entry->second = is_known;
    return is_known;
  }

  Coverage& coverage_;
  Graph graph_;
  Scope scope_{graph_};
  std::unordered_set<std::string> untyped_;
  std::map<const onnx::FunctionProto*, bool> known_functions_;
};

}  // namespace

Coverage check_coverage(const std::filesystem::path& path, const ImportOptions& options) {
  const SharedBytes file = read_onnx_file(path);
  const auto name = [&] { return printable(path.string()); };
  onnx::ModelProto proto = with_context(name, [&] { return parse_model(file); });
  ModelContext context{options, path.parent_path()};
  Coverage coverage;
  with_context(name, [&] { Survey(coverage).run(proto, context); });
  return coverage;
}

}  // namespace ingot
